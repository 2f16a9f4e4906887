#pragma once

#include <QElapsedTimer>

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// The latest bias and temperature, each with its age. It asks for them all the time, with or without a run.
class BiasGauge final : public QWidget {
public:
    explicit BiasGauge(Session& session);

    void draw(const bench::Snapshot& now);

private:
    void keepIfNewer(const db::Reading& reading);
    void take(const bench::Table& readings);

    QLabel* bias_;
    QLabel* temperature_;
    Message* trouble_;  ///< never shown; its text goes into the tool tip
    Inquiry readings_;
    QElapsedTimer sinceAsked_;
    std::map<std::string, db::Reading> latest_;
};

}  // namespace beambench::gui
