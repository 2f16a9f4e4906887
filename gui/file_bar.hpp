#pragma once

#include "gui/inquiry.hpp"

class QSpinBox;

namespace beambench::gui {

/// An open file. While there is one, the views show its fills in place of the run's.
class FileBar final : public QWidget {
public:
    explicit FileBar(Session& session);

    void open(const QString& file);
    /// Puts the file's fill into the snapshot.
    void draw(bench::Snapshot& now);

private:
    void step();
    void replay();

    Session& session_;
    QLabel* name_;
    QSpinBox* index_;
    Message* content_;
    Message* message_;
    Inquiry inspection_;
    Inquiry steps_;
    bench::BrowseFile asked_;
    std::optional<bench::Browsed> shown_;
};

}  // namespace beambench::gui
