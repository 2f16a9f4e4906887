#include "gui/throughput_plot.hpp"

#include <algorithm>

namespace beambench::gui {
namespace {

constexpr double kPointSeconds = 0.25;
constexpr double kAveragingSeconds = 4;
constexpr double kShownSeconds = 300;

}  // namespace

ThroughputPlot::ThroughputPlot() : Plot("throughput", "time in the run (s)", "fills a second") {
    setTitle("Throughput");
    yAxis2->setLabel("MB a second");
    yAxis2->setVisible(true);
    addLine(0)->setName("fills written");
    addLine(1, yAxis2)->setName("MB received");
    addLine(2, yAxis2)->setName("MB stored");
    legend->setVisible(true);
    legend->setFillOrder(QCPLayoutGrid::foColumnsFirst);
    axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignHCenter);
}

void ThroughputPlot::showStatus(const bench::RunStatus& status) {
    if (status.header.startedUnixNs != runStarted_) {
        runStarted_ = status.header.startedUnixNs;
        recent_ = {{0, 0, 0, 0}};
        for (int line = 0; line < graphCount(); ++line) {
            graph(line)->data()->clear();
        }
    }
    const Reading now{status.seconds, status.fills.written, status.source.rawBytes, status.storedBytes};
    if (now.seconds < recent_.back().seconds + kPointSeconds) {
        return;
    }
    recent_.push_back(now);
    while (recent_[1].seconds <= now.seconds - kAveragingSeconds) {
        recent_.pop_front();
    }
    const Reading& then = recent_.front();
    const auto plot = [&](int line, std::uint64_t gained, double unit) {
        graph(line)->addData(now.seconds, static_cast<double>(gained) / unit / (now.seconds - then.seconds));
        graph(line)->data()->removeBefore(now.seconds - kShownSeconds);
    };
    plot(0, now.fills - then.fills, 1);
    plot(1, now.rawBytes - then.rawBytes, 1e6);
    plot(2, now.storedBytes - then.storedBytes, 1e6);
    // An emulator's rate is set by its trigger, and is no measure of the bench.
    setTitle(status.header.emulated ? "Throughput, paced by the emulator" : "Throughput");
    refresh();
}

// Received bytes go with fills, so their axes get different headroom, or one line would hide the other.
void ThroughputPlot::fitAxes() {
    rescaleAxes(true);
    yAxis->setRange(0, std::max(1.3 * yAxis->range().upper, 1.0));
    yAxis2->setRange(0, std::max(2 * yAxis2->range().upper, 1.0));
}

}  // namespace beambench::gui
