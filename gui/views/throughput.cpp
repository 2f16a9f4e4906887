// The last minutes of a run: its rates, latencies, rings and losses, and the instruments' readings.

#include <utility>

#include "gui/plot.hpp"
#include "gui/recent_rates.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

constexpr double kShownSeconds = 300;
constexpr double kKeptSeconds = 0.5;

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
        add("throughput", "Fills written", "fills a second", {""});
        add("bytes", "Data", "MB a second", {"received", "stored"});
        add("latency", "A fill's time in each stage", "ms", {"reading", "waiting", "engine", "writing"});
        add("rings", "Rings and dead time", "%", {"raw ring", "result ring", "dead time"});
        add("losses", "Losses", "fills in the run", {"lost", "damaged", "throttled"});
        add("instruments", "Instruments", "V, µA or °C", {"bias (V)", "current (µA)", "temperature (°C)"});
    }

    void record(const bench::Snapshot& now) override {
        if (!now.run) {
            return;
        }
        const bench::RunStatus& run = *now.run;
        if (std::exchange(runStarted_, run.header.startedUnixNs) != run.header.startedUnixNs) {
            history_.clear();
            subject_ = subjectOf(run);
            fresh_ = true;
            // An emulator's rate is set by its trigger, and is no measure of the bench.
            rateTitle_ =
                run.header.source == "emulator" ? "Fills written, paced by the emulator" : "Fills written";
        }
        if (recent_.add(run)) {
            // Only the newest point moves at the full rate.
            if (history_.size() >= 2 &&
                history_.back().first < history_[history_.size() - 2].first + kKeptSeconds) {
                history_.pop_back();
            }
            history_.emplace_back(run.seconds, valuesOf(run));
            while (history_.front().first < run.seconds - kShownSeconds) {
                history_.pop_front();
            }
            fresh_ = true;
        }
    }

    void draw(const bench::Snapshot& /*now*/) override {
        for (std::size_t p = 0; fresh_ && p < plots_.size(); ++p) {
            if (history_.empty()) {
                plots_[p]->clear();
                continue;
            }
            plots_[p]->setSubject(subject_);
            plots_[0]->setTitle(rateTitle_);
            for (std::size_t line = 0; line < history_.front().second[p].size(); ++line) {
                Plot::Points points;
                for (const auto& [seconds, values] : history_) {
                    points.append({seconds, values[p][line]});
                }
                plots_[p]->graph(static_cast<int>(line))->data()->set(points, true);
            }
            plots_[p]->refresh();
        }
        fresh_ = false;
    }

private:
    /// For each plot, for each line.
    using Values = std::vector<std::vector<double>>;

    [[nodiscard]] Values valuesOf(const bench::RunStatus& run) const {
        using Reading = RecentRates::Reading;
        using bench::StageSeconds;
        const auto ms = [&](double StageSeconds::* stage) {
            return 1000 * (recent_.now().stages.*stage - recent_.then().stages.*stage) /
                   (recent_.now().fills - recent_.then().fills);
        };
        const auto reading = [&](const char* name) {
            const auto found = std::ranges::find(run.readings, name, &db::Reading::name);
            return found != run.readings.end() ? found->value : NAN;
        };
        return {{recent_.perSecond(&Reading::fills)},
                {recent_.perSecond(&Reading::rawBytes) / 1e6, recent_.perSecond(&Reading::storedBytes) / 1e6},
                {ms(&StageSeconds::reading), ms(&StageSeconds::waiting), ms(&StageSeconds::engine),
                 ms(&StageSeconds::writing)},
                {100 * run.rawRingLevel, 100 * run.resultRingLevel, 100 * run.source.deadFraction},
                {static_cast<double>(run.fills.lost), static_cast<double>(run.fills.damaged),
                 run.source.throttled ? static_cast<double>(*run.source.throttled) : NAN},
                {reading("bias_volts"), reading("bias_microamps"), reading("celsius")}};
    }

    std::vector<Plot*> plots_;
    RecentRates recent_;
    std::int64_t runStarted_ = 0;
    std::deque<std::pair<double, Values>> history_;
    QString subject_;
    QString rateTitle_;
    bool fresh_ = false;
};

const bool throughputIsRegistered = registerView<ThroughputView>(40, "Throughput");

}  // namespace
}  // namespace beambench::gui
