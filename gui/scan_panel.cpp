#include "gui/scan_panel.hpp"

#include <numeric>

namespace beambench::gui {

ScanPanel::ScanPanel(Session& session)
    : pause_(button("pause_scan", "Pause", [this, &session] {
          session.send(bench::AnswerProcedure{isPaused_ ? bench::Answer::GoOn : bench::Answer::Pause});
      })) {
    points_->setLineStyle(QCPGraph::lsNone);
    points_->setScatterStyle(QCPScatterStyle(QCPScatterStyle::ssDisc, 7));
    bars_->setDataPlottable(points_);
    bars_->setPen(points_->pen());
    pause_->setToolTip("A paused scan finishes its present point, and then waits with the bias on");
    state_->setWordWrap(true);

    auto* side = new QVBoxLayout;
    side->addLayout(rowOf({state_, pause_}));
    side->addWidget(results_, 1);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    row->addWidget(plot_, 2);
    row->addLayout(side, 1);
    hide();
}

void ScanPanel::display(const bench::ProcedureStatus& status) {
    setVisible(status.scan.has_value());
    if (!status.scan) {
        return;
    }
    const bench::ScanStatus& scan = *status.scan;
    const bool isGoing = status.running && scan.pointsTaken < scan.points;
    isPaused_ = scan.paused;
    pause_->setText(isPaused_ ? "Go on" : "Pause");
    pause_->setEnabled(isGoing);
    QString state = QString("%1 of %2 points").arg(scan.pointsTaken).arg(scan.points);
    if (isGoing && isPaused_) {
        state += ", paused before the next";
    } else if (isGoing && scan.secondsLeft) {
        const auto left = std::lround(*scan.secondsLeft);
        state += QString::asprintf(", %ld:%02ld:%02ld left", left / 3600, left / 60 % 60, left % 60);
    }
    state_->setText(state);
    results_->display(scan.results);
    plot_->setSubject(QString("run %1").arg(status.run));
    drawPoints(scan);
}

void ScanPanel::drawPoints(const bench::ScanStatus& scan) {
    // A graph keeps its points in the order of x, so the error bars must have that order too.
    std::vector<std::size_t> order(scan.x.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return scan.x[i]; });
    Plot::Points points;
    QVector<double> errors;
    for (const std::size_t i : order) {
        points.append({scan.x[i], scan.y[i]});
        errors.append(scan.errors[i]);
    }
    points_->data()->set(points, true);
    bars_->setData(errors);
    // Of several fitted lines, which have NaN between them, the first is drawn.
    Plot::Points fit;
    for (std::size_t i = 0; i < scan.fitX.size() && !std::isnan(scan.fitX[i]); ++i) {
        fit.append({scan.fitX[i], scan.fitY[i]});
    }
    fit_->data()->set(fit);
    if (!points.isEmpty()) {
        const double margin = points.size() > 1 ? 0.04 * (points.back().key - points.front().key) : 1;
        plot_->setWholeRange({points.front().key - margin, points.back().key + margin});
    }
    plot_->setTitle(scan.title.empty() ? "The scan" : text(scan.title));
    plot_->xAxis->setLabel(text(scan.xLabel));
    plot_->yAxis->setLabel(text(scan.yLabel));
    plot_->refresh();
}

}  // namespace beambench::gui
