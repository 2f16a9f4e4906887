#pragma once

#include <QElapsedTimer>
#include <QSpinBox>

#include "gui/bias_gauge.hpp"
#include "gui/siren.hpp"
#include "gui/view.hpp"

namespace beambench::gui {

/// What is always in view, frozen or not: the run's controls and figures, the bias, and the alarms.
class StatusStrip final : public QWidget {
public:
    explicit StatusStrip(Session& session);

    void draw(const bench::Snapshot& now);
    void start();
    void stop();
    /// The field for the length of the next run. The window lays it out.
    [[nodiscard]] QWidget* runLength() const { return length_; }

private:
    void drawRun(const bench::RunStatus& run, const bench::RunHistory* history);
    void drawAlarms(const std::vector<bench::Alarm>& alarms);

    Session& session_;
    QPushButton* start_;
    QPushButton* stop_;
    QPushButton* acknowledge_;
    QLabel* state_;
    QLabel* counts_;
    QLabel* source_;
    QLabel* problem_;
    QLabel* alarms_;
    BiasGauge* gauge_;
    QSpinBox* length_;
    QElapsedTimer sinceSound_;
    Siren siren_;
};

}  // namespace beambench::gui
