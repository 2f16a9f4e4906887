#pragma once

#include <QMainWindow>
#include <memory>
#include <vector>

#include "bench/bench.hpp"

class QLabel;
class QPushButton;

namespace beambench::gui {

class FillPlot;
class ThroughputPlot;

/// Sends the bench commands, and shows its snapshots.
class MainWindow final : public QMainWindow {
public:
    /// Start sends `request`. The bench must outlive the window.
    MainWindow(bench::Bench& bench, bench::StartRun request);

private:
    void closeEvent(QCloseEvent* event) override;
    QLayout* makeControls();
    QLayout* makePlots();
    void poll();
    void showRun(const bench::RunStatus& run);

    bench::Bench& bench_;
    bench::StartRun request_;
    QPushButton* start_;
    QPushButton* stop_;
    QLabel* state_;
    QLabel* counts_;
    QLabel* problem_;
    QLabel* source_;
    std::vector<FillPlot*> fillPlots_;
    ThroughputPlot* throughput_;
    std::shared_ptr<const bench::LiveFill> shown_;
};

}  // namespace beambench::gui
