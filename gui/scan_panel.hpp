#pragma once

#include "gui/inquiry.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {

/// A scan's plot and results so far, with the time left and a button that pauses it.
class ScanPanel final : public QWidget {
public:
    explicit ScanPanel(Session& session);

    void display(const bench::ProcedureStatus& status);

private:
    void drawPoints(const bench::ScanStatus& scan);

    Plot* plot_ = new Plot("scan_plot", "The scan", "", "");
    QCPErrorBars* bars_ = plot_->addDotsWithErrors(0);
    QCPGraph* fit_ = plot_->addLine(1);
    QLabel* state_ = plain(named<QLabel>("scan_state"));
    QPushButton* pause_;
    TableView* results_ = new TableView("scan_results", "The scan's results so far, with their errors");
    bool isPaused_ = false;
};

}  // namespace beambench::gui
