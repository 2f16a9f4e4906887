// The run's pile-up network, and the TPC network on each backend.

#include <deque>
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

    void record(const bench::Snapshot& now) override {
        constexpr std::size_t kShownSeconds = 600;
        engines_.record(now);
        if (!now.run) {
            return;
        }
        if (std::exchange(started_, now.run->header.startedUnixNs) != now.run->header.startedUnixNs) {
            counts_ = {Counts{}};
            drawn_.reset();
        }
        if (now.run->seconds >= counts_.back().seconds + 1) {
            counts_.push_back(
                {now.run->seconds, {now.run->count("islands_scored"), now.run->count("islands_tagged")}});
        }
        if (counts_.size() > kShownSeconds) {
            counts_.pop_front();
        }
    }

    void draw(const bench::Snapshot& now) override {
        engines_.draw(now);
        if (!now.run) {
            return;
        }
        model_->setText(describe(*now.run));
        if (std::exchange(drawn_, now.run->count("islands_scored")) != now.run->count("islands_scored")) {
            scores_->setSubject(subjectOf(*now.run));
            rate_->setSubject(subjectOf(*now.run));
            drawScores(now.run->monitoring.histogram("pileup_score"), now.run->tagger.threshold);
            drawRates();
        }
    }

private:
    struct Counts {
        double seconds = 0;
        std::array<std::uint64_t, 2> islands{};  ///< scored, and tagged
    };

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

    void drawRates() {
        for (std::size_t line = 0; line < 2; ++line) {
            Plot::Points rates;
            for (std::size_t i = 1; i < counts_.size(); ++i) {
                const auto more =
                    static_cast<double>(counts_[i].islands.at(line) - counts_[i - 1].islands.at(line));
                rates.append({counts_[i].seconds,
                              more > 0 ? more / (counts_[i].seconds - counts_[i - 1].seconds) : qQNaN()});
            }
            rate_->graph(static_cast<int>(line))->data()->set(rates, true);
        }
        rate_->refresh();
    }

    EnginePanel engines_;
    QLabel* model_ = plain(named<QLabel>(
        "model", "During a run, a neural network scores each island for pile-up (overlapping positrons)"));
    Plot* scores_ = new Plot("scores", "Pile-up scores of the model in force", "score", "islands");
    Plot* rate_ = new Plot("tag_rate", "Islands", "time in the run (s)", "islands a second");
    std::int64_t started_ = 0;
    std::deque<Counts> counts_{Counts{}};
    std::optional<std::uint64_t> drawn_;
};

const bool inferenceIsRegistered = registerWorkloadView<InferenceView>(53, "Inference", "infer");

}  // namespace
}  // namespace beambench::gui
