// Pulses close up: the picked channel's one by one, the highest island, the energies, and the emulator's truth.

#include <deque>
#include <utility>

#include "gui/plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

constexpr int kMostSamples = 4096;

class PulsesView final : public View {
public:
    explicit PulsesView(Session& /*session*/) {
        QCPGraph* samples = browser_->addLine(0, "samples");
        samples->setLineStyle(QCPGraph::lsNone);
        samples->setScatterStyle({QCPScatterStyle::ssDisc, 4});
        browser_->addLine(1, "fit");
        QCPGraph* truth = browser_->addLine(2, "true pulses");
        truth->setLineStyle(QCPGraph::lsImpulse);
        truth->setScatterStyle({QCPScatterStyle::ssDiamond, 8});
        QCPGraph* fills = counts_->addLine(0);
        fills->setLineStyle(QCPGraph::lsNone);
        fills->setScatterStyle({QCPScatterStyle::ssPlus, 5});
        counts_->addLine(2);
        for (std::size_t rank = 0; rank < 4; ++rank) {
            highest_->addLine(rank, "–");
        }
        for (Plot* plot : {browser_, highest_}) {
            plot->setAntialiasedElement(QCP::aePlottables);  // affordable for a few dozen points
        }
        energies_->addLine(0, "seen")->setLineStyle(QCPGraph::lsStepCenter);
        energies_->addLine(1, "without pile-up")->setLineStyle(QCPGraph::lsStepCenter);
        energies_->startAtZero();
        island_->setPrefix("The picked channel's island ");
        offerIslands();
        explained(island_,
                  "Chooses one of the picked channel's islands. Freeze the plots with F8 to go through those of "
                  "one fill");
        connect(island_, &QSpinBox::valueChanged, this, [this] { drawIsland(); });

        auto* first = new QVBoxLayout;
        first->addWidget(island_);
        first->addWidget(browser_, 1);
        auto* grid = new QGridLayout(this);
        grid->addLayout(first, 0, 0);
        grid->addWidget(highest_, 0, 1);
        grid->addWidget(counts_, 1, 0);
        grid->addWidget(energies_, 1, 1);
        for (int i = 0; i < 2; ++i) {
            grid->setColumnStretch(i, 1);
            grid->setRowStretch(i, 1);
        }
    }

    [[nodiscard]] bool showsFiles() const override { return true; }
    [[nodiscard]] bool appliesTo(const Source& source) const override { return source.isCalorimeter; }

    void record(const bench::Snapshot& now) override {
        constexpr std::size_t kMostFills = 500;
        if (!now.run || !now.live) {
            return;
        }
        if (const Origin origin = originOf(*now.run); std::exchange(countedIn_, origin) != origin) {
            islandCounts_.clear();
            countedFill_ = -1;
        }
        if (const auto& truth = now.live->truth;
            truth && std::exchange(countedFill_, now.live->fill) != now.live->fill) {
            islandCounts_.emplace_back(now.live->islands.size(), truth->islands);
        }
        if (islandCounts_.size() > kMostFills) {
            islandCounts_.pop_front();
        }
    }

    void draw(const bench::Snapshot& now) override {
        if (std::exchange(fill_, now.live) != now.live) {
            findIslands();
            if (now.run && now.live) {
                drawFill(*now.run, sampleUsOf(now));
            } else {
                for (Plot* plot : {browser_, highest_, counts_}) {
                    plot->clear();
                }
            }
        }
        if (std::exchange(wiggle_, now.wiggle) != now.wiggle) {
            if (now.run && now.wiggle) {
                drawEnergies(*now.run);
            } else {
                energies_->clear();
            }
        }
    }

private:
    /// The numbers of found and of true islands, for each fill.
    using IslandCounts = std::deque<std::pair<double, double>>;
    /// A run's start, and its shown crate.
    using Origin = std::pair<std::int64_t, std::uint32_t>;

    static Origin originOf(const bench::RunStatus& run) { return {run.header.startedUnixNs, run.shownCrate}; }

    void drawFill(const bench::RunStatus& run, double sampleUs) {
        sampleNs_ = 1000 * sampleUs;
        step_ = channelOf(run, fill_->picked.channel).step;
        pickedName_ = channelNameOf(run, fill_->picked.channel);
        browser_->yAxis->setLabel(unitOf(run, fill_->picked.channel));
        for (Plot* plot : {browser_, highest_, counts_}) {
            plot->setSubject(shownCrateOf(run));
        }
        drawIsland();
        drawHighest(run);
        drawCounts(originOf(run) == countedIn_);
    }

    [[nodiscard]] std::span<const std::int16_t> samplesOf(const bench::LiveFill::Island& island) const {
        return std::span(fill_->picked.samples)
            .subspan(island.firstSample, std::min<std::size_t>(island.length, kMostSamples));
    }

    /// In units of the threshold, so positive for either polarity.
    [[nodiscard]] double levelOf(std::int16_t sample) const {
        return (sample - fill_->picked.pedestal) / fill_->picked.threshold;
    }

    void findIslands() {
        own_.clear();
        if (fill_ && !fill_->picked.samples.empty()) {
            std::ranges::copy_if(
                fill_->islands, std::back_inserter(own_), [&](const bench::LiveFill::Island& island) {
                    return std::ranges::any_of(samplesOf(island), [&](auto s) { return levelOf(s) > 1; });
                });
        }
        offerIslands();
    }

    void offerIslands() {
        const QSignalBlocker quiet(island_);
        // The special text takes the place of the lowest number.
        island_->setSpecialValueText(own_.empty() ? "The picked channel has no island" : "");
        island_->setRange(1, std::max(static_cast<int>(own_.size()), 1));
        island_->setSuffix(QString(" of %1").arg(own_.size()));
    }

    void drawIsland() {
        Plot::Points samples;
        Plot::Points fit;
        Plot::Points truth;
        browser_->setTitle("No island of the picked channel");
        if (const auto index = static_cast<std::size_t>(island_->value() - 1); index < own_.size()) {
            const bench::LiveFill::Picked& picked = fill_->picked;
            const double first = own_[index].firstSample;
            for (const std::int16_t sample : samplesOf(own_[index])) {
                samples.append(
                    {static_cast<double>(samples.size()) * sampleNs_, step_ * (sample - picked.pedestal)});
            }
            for (const auto& [sample, value] : picked.fit) {
                if (sample >= first && sample < first + static_cast<double>(samples.size())) {
                    fit.append({(sample - first) * sampleNs_, step_ * (value - picked.pedestal)});
                }
            }
            for (const auto& [sample, height] : fill_->truth.value_or(bench::LiveFill::Truth()).pulses) {
                if (sample >= first && sample < first + static_cast<double>(samples.size())) {
                    truth.append({(sample - first) * sampleNs_, step_ * height});
                }
            }
            browser_->setTitle(QString("Channel %1 at %2 µs")
                                   .arg(pickedName_, QString::number(first * sampleNs_ / 1000, 'f', 2)));
        }
        browser_->graph(0)->data()->set(samples, true);
        browser_->graph(1)->data()->set(fit, true);
        browser_->graph(2)->data()->set(truth, true);
        browser_->refresh();
    }

    void drawHighest(const bench::RunStatus& run) {
        QStringList units;
        for (std::size_t rank = 0; rank < 4; ++rank) {
            QCPGraph* line = highest_->graph(static_cast<int>(rank));
            line->data()->clear();
            line->setName("–");
            if (rank < fill_->traces.size()) {
                const bench::LiveFill::Trace& trace = fill_->traces[rank];
                const double step = channelOf(run, trace.channel).step;
                line->setName("channel " + channelNameOf(run, trace.channel));
                units << unitOf(run, trace.channel);
                for (std::size_t i = 0; i < trace.samples.size(); ++i) {
                    line->addData(static_cast<double>(i) * sampleNs_, step * trace.samples[i]);
                }
            }
        }
        units.removeDuplicates();
        highest_->yAxis->setLabel(units.isEmpty() ? unitOf(run, fill_->picked.channel) : units.join(" or "));
        highest_->setTitle(
            fill_->traces.empty()
                ? QString("No island in fill %1").arg(fill_->fill)
                : QString("Highest island, at %1 µs").arg(fill_->tracesBegin * sampleNs_ / 1000, 0, 'f', 2));
        highest_->refresh();
    }

    void drawCounts(bool areOfThisRun) {
        Plot::Points points;
        double least = HUGE_VAL;
        double most = 0;
        for (const auto& [found, truth] : areOfThisRun ? islandCounts_ : IslandCounts()) {
            points.append({found, truth});
            least = std::min({least, found, truth});
            most = std::max({most, found, truth});
        }
        counts_->setTitle(points.isEmpty() ? "True islands: only with the built-in emulator"
                                           : "True against found islands");
        counts_->graph(0)->data()->set(points);
        counts_->graph(1)->data()->clear();
        if (!points.isEmpty()) {
            counts_->graph(1)->data()->set({{least - 1, least - 1}, {most + 1, most + 1}});
        }
        counts_->refresh();
    }

    void drawEnergies(const bench::RunStatus& run) {
        const bool hasPrecession = !wiggle_->bins.empty();
        Plot::Points seen;
        Plot::Points corrected;
        double highest = 0;
        for (const precession::EnergyBin& bin : wiggle_->energies) {
            seen.append({bin.mev, bin.seen});
            corrected.append({bin.mev, bin.corrected});
            highest = bin.seen > 0 ? bin.mev : highest;
        }
        energies_->graph(0)->data()->set(seen, true);
        energies_->graph(1)->data()->set(hasPrecession ? corrected : Plot::Points(), true);
        energies_->legend->setVisible(hasPrecession);
        energies_->setTitle(hasPrecession ? QString("Positrons after the fit's start")
                                          : QString("Energies of all %1 clusters").arg(wiggle_->positrons));
        energies_->yAxis->setLabel(hasPrecession ? "positrons per bin" : "clusters per bin");
        energies_->setSubject(shownCrateOf(run));
        energies_->setWholeRange({0, highest > 0 ? 1.1 * highest : 500});
        energies_->refresh();
    }

    QSpinBox* island_ = named<QSpinBox>("island");
    Plot* browser_ = new Plot("browser", "The picked channel", "time in the island (ns)", "ADC counts");
    Plot* highest_ = new Plot("traces", "Highest island", "time in the island (ns)", "ADC counts");
    Plot* energies_ =
        new Plot("energies", "Energies (need a run with fitted pulses)", "energy (MeV)", "clusters per bin");
    Plot* counts_ =
        new Plot("true_islands", "True against found islands", "found islands per fill", "true islands per fill");
    IslandCounts islandCounts_;
    Origin countedIn_;
    std::int64_t countedFill_ = -1;
    std::shared_ptr<const bench::LiveFill> fill_;
    std::shared_ptr<const bench::LiveWiggle> wiggle_;
    std::vector<bench::LiveFill::Island> own_;
    double sampleNs_ = 1;
    double step_ = 1;  ///< the size of one count of the picked channel, in its unit
    QString pickedName_;
};

const bool pulsesIsRegistered = registerView<PulsesView>(Workspace::Look, 40, "Pulses");

}  // namespace
}  // namespace beambench::gui
