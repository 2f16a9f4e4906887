#pragma once

#include <QElapsedTimer>

#include "gui/inquiry.hpp"

namespace beambench::gui {

/// The columns of the reply to bench::ReadInstruments.
[[nodiscard]] std::vector<NeededColumn> columnsOfReadings();

/// The latest bias and temperature, each with its age. It asks for them all the time, with or without a run.
class BiasGauge final : public QWidget {
public:
    explicit BiasGauge(Session& session);

    void draw(const bench::Snapshot& now);

private:
    void keepIfNewer(const db::Reading& reading, const QDateTime& now);
    void take(const bench::Table& readings, const QDateTime& now);
    [[nodiscard]] const db::Reading& shown(const std::string& name, const QDateTime& now);

    QLabel* bias_;
    QLabel* temperature_;
    Message* trouble_;  ///< never shown; its text goes into the tool tip
    Inquiry readings_;
    QElapsedTimer sinceAsked_;
    std::map<std::pair<std::string, bool>, db::Reading> latest_;  ///< by name, and whether it is emulated
};

}  // namespace beambench::gui
