// The last minutes of a run: its rates, latencies, rings and losses, and the instruments' readings.

#include <utility>

#include "gui/plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

/// The run's history with its present counters as the last entry, so that the newest point moves at the full rate.
bench::RunHistory historyUpToNow(const bench::Snapshot& now) {
    bench::RunHistory history = now.history ? *now.history : bench::RunHistory();
    if (now.run && (history.seconds.empty() || now.run->seconds > history.seconds.back())) {
        history.append(*now.run);
    }
    return history;
}

/// For each plot, the value of each of its lines at one entry of the history.
std::vector<std::vector<double>> flowAt(const bench::RunHistory& history, std::size_t entry) {
    const auto at = [&](const char* name) { return history.at(name, entry); };
    const auto rate = [&](const char* name) { return history.perSecond(name, entry); };
    const auto ms = [&](const char* stage) {
        return 1000 * history.growth(stage, entry) / history.growth("fills_written", entry);
    };
    return {{rate("fills_written")},
            {rate("raw_bytes") / 1e6, rate("stored_bytes") / 1e6},
            {ms("reading_seconds"), ms("waiting_seconds"), ms("engine_seconds"), ms("writing_seconds")},
            {100 * at("raw_ring"), 100 * at("result_ring"), 100 * at("dead_time_fraction")},
            {at("fills_lost"), at("fills_damaged"), at("triggers_throttled")},
            {at("bias_volts"), at("bias_microamps"), at("celsius")}};
}

class ThroughputView final : public View {
public:
    explicit ThroughputView(Session& /*session*/) {
        auto* grid = new QGridLayout(this);
        const auto add = [&](const char* name, const char* title, const char* unit, const QStringList& lines) {
            Plot* plot = plots_.emplace_back(new Plot(name, title, "time in the run (s)", unit));
            for (const QString& line : lines) {
                plot->addLine(static_cast<std::size_t>(plot->graphCount()), line);
            }
            plot->startAtZero(1.15 + (0.2 * static_cast<double>(lines.size())));  // room for the legend
            plot->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignLeft);
            const int place = static_cast<int>(plots_.size()) - 1;
            grid->addWidget(plot, place / 3, place % 3);
        };
        add("throughput", "Events written", "events per second", {""});
        add("bytes", "Data", "MB per second", {"received", "stored"});
        add("latency", "An event's time in each stage", "ms", {"reading", "waiting", "engine", "writing"});
        add("rings", "Ring buffers and dead time", "%", {"raw ring", "result ring", "dead time"});
        add("losses", "Losses", "events in the run", {"lost", "damaged", "throttled"});
        add("instruments", "Instruments", "V, µA or °C", {"bias (V)", "current (µA)", "temperature (°C)"});
    }

    void draw(const bench::Snapshot& now) override {
        if (!now.run) {
            return;
        }
        const bench::RunStatus& run = *now.run;
        constexpr double kRefreshesPerSecond = 15;
        const bool isGoing = !bench::nextState(now.state, bench::Transition::Start);
        if (const std::pair moment(run.header.startedUnixNs,
                                   isGoing ? std::floor(kRefreshesPerSecond * run.seconds) : run.seconds);
            std::exchange(drawn_, moment) == moment) {
            return;
        }
        const bench::RunHistory history = historyUpToNow(now);
        std::vector<std::vector<std::vector<double>>> entries;
        entries.reserve(history.seconds.size());
        for (std::size_t entry = 0; entry < history.seconds.size(); ++entry) {
            entries.push_back(flowAt(history, entry));
        }
        // An emulator's rate is set by its trigger, and is no measure of the bench.
        plots_[0]->setTitle(run.header.source == "emulator" ? "Events written, paced by the emulator"
                                                            : "Events written");
        for (std::size_t p = 0; p < plots_.size(); ++p) {
            plots_[p]->setSubject(subjectOf(run));
            for (std::size_t line = 0; line < entries.front()[p].size(); ++line) {
                Plot::Points points;
                for (std::size_t entry = 0; entry < entries.size(); ++entry) {
                    points.append({history.seconds[entry], entries[entry][p][line]});
                }
                plots_[p]->graph(static_cast<int>(line))->data()->set(points, true);
            }
            plots_[p]->refresh();
        }
    }

private:
    std::vector<Plot*> plots_;
    std::pair<std::int64_t, double> drawn_;  ///< the start of the run that is shown, and the time in it
};

const bool throughputIsRegistered = registerView<ThroughputView>(Workspace::TakeData, 30, "Throughput");

}  // namespace
}  // namespace beambench::gui
