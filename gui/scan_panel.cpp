#include "gui/scan_panel.hpp"

#include <numeric>

namespace beambench::gui {

ScanPanel::ScanPanel(Session& session)
    : pause_(button("pause_scan", "Pause",
                    "A paused scan finishes its present point, and then waits with the bias on", [this, &session] {
                        session.send(
                            bench::AnswerProcedure{isPaused_ ? bench::Answer::GoOn : bench::Answer::Pause});
                    })) {
    pause_->setEnabled(false);
    state_->setWordWrap(true);

    results_->hide();
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(0, 0, 0, 0);
    QHBoxLayout* course = rowOf({pause_, state_});
    course->setStretchFactor(state_, 1);
    auto* both = new QHBoxLayout;
    both->addWidget(plot_, 2);
    both->addWidget(results_, 1);
    grid->addLayout(course, 0, 0);
    grid->addLayout(both, 1, 0);
    grid->setRowStretch(1, 1);
}

void ScanPanel::display(const bench::ProcedureStatus& status) {
    results_->setVisible(status.scan && !status.scan->results.rows.empty());
    if (!status.scan) {
        pause_->setEnabled(false);
        state_->clear();
        plot_->clear();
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
        state += ", " + clockTextOf(*scan.secondsLeft) + " left";
    }
    state_->setText(state);
    results_->display(scan.results);
    plot_->setSubject(QString("run %1").arg(status.run));
    QStringList results;
    for (const bench::Table::Row& row : scan.results.rows) {
        results << textAt(scan.results, row, "result") + ' ' + textAt(scan.results, row, "value");
    }
    plot_->setCaption(results.join('\n'));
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
    plot_->graph(0)->data()->set(points, true);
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
