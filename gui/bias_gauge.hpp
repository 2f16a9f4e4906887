#pragma once

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// The columns of the reply to bench::ReadInstruments.
[[nodiscard]] std::vector<NeededColumn> columnsOfReadings();

/// The latest bias and temperature, each with its age. It asks for all readings all the time, with or without a
/// run, and keeps them in the session.
class BiasGauge final : public QWidget {
public:
    explicit BiasGauge(Session& session);

    void draw(const bench::Snapshot& now);

private:
    Session& session_;
    QLabel* bias_;
    QLabel* temperature_;
    Message* trouble_;  ///< never shown; its text goes into the tool tip
    Inquiry readings_;
};

}  // namespace beambench::gui
