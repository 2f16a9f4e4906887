#pragma once

#include "gui/inquiry.hpp"

class QSpinBox;

namespace beambench::gui {

/// An open file. While there is one, the views of single fills show it in place of the run.
class FileBar final : public QWidget {
public:
    explicit FileBar(Session& session);

    void open(const QString& file);
    /// Puts the file's fill into the snapshot, and takes out everything that belongs to the run.
    void draw(bench::Snapshot& now, bool frozen);

private:
    void step();
    void replay();
    void shut();
    [[nodiscard]] QString banner(bool frozen) const;

    Session& session_;
    QLabel* name_;
    QSpinBox* index_;
    Message* content_;
    Message* message_;
    Inquiry inspection_;
    Inquiry steps_;
    bench::BrowseFile asked_;
    std::uint64_t revision_ = 0;  ///< of the settings that it was asked with
    std::optional<bench::Browsed> shown_;
};

}  // namespace beambench::gui
