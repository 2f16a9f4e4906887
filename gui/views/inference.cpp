// The run's pile-up network, and the TPC network on each backend.

#include <cmath>
#include <utility>

#include "gui/engine_panel.hpp"

namespace beambench::gui {
namespace {

QString describe(const bench::RunStatus& run) {
    const bench::TaggerStatus& tagger = run.tagger;
    QString words = "No model is in force: store one with `beambench model add`";
    if (!tagger.model.empty()) {
        const auto islands = static_cast<double>(std::max<std::uint64_t>(run.count("islands_scored"), 1));
        words = QString("In force: %1, on %2. It has tagged %3 of %4 islands (%5 %), in %6 µs for each")
                    .arg(text(tagger.model), text(tagger.backend), QString::number(run.count("islands_tagged")),
                         QString::number(run.count("islands_scored")),
                         QString::number(100 * static_cast<double>(run.count("islands_tagged")) / islands, 'f', 2),
                         QString::number(1e6 * run.monitoring.valueOf("tagger_seconds") / islands, 'f', 1));
    }
    return tagger.problem.empty() ? words : words + "\n" + text(tagger.problem);
}

class InferenceView final : public View {
public:
    explicit InferenceView(Session& session) : engines_(session, "infer", {Backend::Cpu, Backend::Cuda}, "row") {
        model_->setWordWrap(true);
        scores_->addLine(0, "islands")->setLineStyle(QCPGraph::lsStepCenter);
        scores_->addLine(1, "threshold");
        scores_->setLogarithmic(true);
        scores_->setWholeRange({0, 1});
        scores_->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignTop | Qt::AlignHCenter);
        rate_->addLine(0, "scored");
        rate_->addLine(1, "tagged");
        rate_->setLogarithmic(true);
        rate_->axisRect()->insetLayout()->setInsetAlignment(0, Qt::AlignVCenter | Qt::AlignLeft);
        auto* grid = new QGridLayout(this);
        grid->addWidget(model_, 0, 0, 1, 2);
        grid->addWidget(scores_, 1, 0);
        grid->addWidget(rate_, 1, 1);
        grid->addLayout(engines_.switches(), 2, 0, 1, 2);
        grid->addWidget(engines_.rates(), 3, 0);
        grid->addWidget(engines_.errors(), 3, 1);
        grid->setRowStretch(1, 1);
        grid->setRowStretch(3, 1);
        engines_.rates()->setTitle("The TPC network's rates");
    }

    void demonstrate() override { engines_.startAll(); }

    void record(const bench::Snapshot& now) override { engines_.record(now); }

    void draw(const bench::Snapshot& now) override {
        engines_.draw(now);
        if (!now.run) {
            return;
        }
        model_->setText(describe(*now.run));
        if (const std::pair progress(now.run->header.startedUnixNs, now.run->count("islands_scored"));
            std::exchange(drawn_, progress) != progress) {
            scores_->setSubject(subjectOf(*now.run));
            rate_->setSubject(subjectOf(*now.run));
            drawScores(now.run->monitoring.histogram("pileup_score"), now.run->tagger.threshold);
            drawRates(now.history.get());
        }
    }

private:
    void drawScores(const bench::Histogram& scores, double threshold) {
        constexpr double kEmpty = 0.5;  // a log axis has no 0
        Plot::Points bins = binCentres(scores.counts, 0, 1.0 / static_cast<double>(scores.counts.size()));
        double top = 1;
        for (QCPGraphData& bin : bins) {
            bin.value = std::max(bin.value, kEmpty);
            top = std::max(top, bin.value);
        }
        scores_->graph(0)->data()->set(bins, true);
        scores_->graph(1)->data()->set({{threshold, kEmpty}, {threshold, top}}, true);
        scores_->refresh();
    }

    /// `history` may be null.
    void drawRates(const bench::RunHistory* history) {
        for (int line = 0; const char* counter : {"islands_scored", "islands_tagged"}) {
            Plot::Points rates;
            for (std::size_t entry = 0; history != nullptr && entry < history->seconds.size(); ++entry) {
                const double rate = history->perSecond(counter, entry);
                rates.append({history->seconds[entry], std::isfinite(rate) && rate > 0 ? rate : qQNaN()});
            }
            rate_->graph(line++)->data()->set(rates, true);
        }
        rate_->refresh();
    }

    EnginePanel engines_;
    QLabel* model_ = plain(named<QLabel>(
        "model", "During a run, a neural network scores each island for pile-up (overlapping positrons)"));
    Plot* scores_ = new Plot("scores", "Pile-up scores of the model in force", "score", "islands");
    Plot* rate_ = new Plot("tag_rate", "Islands", "time in the run (s)", "islands per second");
    std::pair<std::int64_t, std::uint64_t> drawn_{-1, 0};  ///< the start of the shown run, and its scored islands
};

const bool inferenceIsRegistered = registerWorkloadView<InferenceView>(53, "Inference", "infer");

}  // namespace
}  // namespace beambench::gui
