// Pulses close up: the picked channel's one by one and on top of each other, the highest island, the energies, and
// the emulator's truth.

#include <deque>
#include <utility>

#include "gui/plot.hpp"
#include "gui/view.hpp"

namespace beambench::gui {
namespace {

constexpr int kPersistenceSamples = 40;
constexpr int kPersistenceLevels = 100;
constexpr int kMostSamples = 4096;

class PulsesView final : public View {
public:
    explicit PulsesView(Session& /*session*/) : persistenceMap_(persistence_->addMap("samples")) {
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
        persistenceMap_->setDataScaleType(QCPAxis::stLogarithmic);
        persistenceMap_->colorScale()->axis()->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
        energies_->addLine(0, "seen")->setLineStyle(QCPGraph::lsStepCenter);
        energies_->addLine(1, "without pile-up")->setLineStyle(QCPGraph::lsStepCenter);
        energies_->startAtZero();
        island_->setPrefix("The picked channel's island ");
        island_->setToolTip("Freeze the window to go through the islands of one fill");
        connect(island_, &QSpinBox::valueChanged, this, [this] { drawIsland(); });

        auto* first = new QVBoxLayout;
        first->addWidget(island_);
        first->addWidget(browser_, 1);
        auto* grid = new QGridLayout(this);
        grid->addLayout(first, 0, 0, 1, 2);
        grid->addWidget(persistence_, 0, 2);
        grid->addWidget(highest_, 1, 0);
        grid->addWidget(counts_, 1, 1);
        grid->addWidget(energies_, 1, 2);
        for (int i = 0; i < 3; ++i) {
            grid->setColumnStretch(i, i < 2 ? 3 : 4);
            grid->setRowStretch(i, i < 2 ? 1 : 0);
        }
    }

    void record(const bench::Snapshot& now) override {
        constexpr std::size_t kMostFills = 500;
        if (!now.run || !now.live || std::exchange(counted_, now.live) == now.live) {
            return;
        }
        if (std::exchange(countedRun_, now.run->header.startedUnixNs) != countedRun_) {
            islandCounts_.clear();
        }
        if (const auto& truth = now.live->truth) {
            islandCounts_.emplace_back(now.live->islands.size(), truth->islands);
        }
        if (islandCounts_.size() > kMostFills) {
            islandCounts_.pop_front();
        }
    }

    void draw(const bench::Snapshot& now) override {
        if (now.run && now.live && now.live != fill_) {
            const bool afresh = std::exchange(runStarted_, now.run->header.startedUnixNs) != runStarted_ ||
                                fill_->picked.channel != now.live->picked.channel;
            fill_ = now.live;
            sampleNs_ = 1000 * sampleUsOf(now);
            step_ = now.run->header.scale.step;
            for (Plot* plot : {browser_, persistence_, highest_}) {
                plot->yAxis->setLabel(text(now.run->header.scale.unitName()));
            }
            findIslands();
            drawIsland();
            drawPersistence(afresh);
            drawHighest();
            drawCounts();
        }
        if (now.wiggle && now.wiggle != wiggle_) {
            wiggle_ = now.wiggle;
            drawEnergies();
        }
    }

private:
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
        std::ranges::copy_if(fill_->islands, std::back_inserter(own_), [&](const bench::LiveFill::Island& island) {
            return !fill_->picked.samples.empty() &&
                   std::ranges::any_of(samplesOf(island), [&](auto s) { return levelOf(s) > 1; });
        });
        const QSignalBlocker quiet(island_);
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
                    truth.append({(sample - first) * sampleNs_, height});
                }
            }
            browser_->setTitle(
                QString("Channel %1 at %2 µs").arg(picked.channel).arg(first * sampleNs_ / 1000, 0, 'f', 2));
        }
        browser_->graph(0)->data()->set(samples, true);
        browser_->graph(1)->data()->set(fit, true);
        browser_->graph(2)->data()->set(truth, true);
        browser_->refresh();
    }

    void drawPersistence(bool afresh) {
        QCPColorMapData& cells = *persistenceMap_->data();
        const bench::LiveFill::Picked& picked = fill_->picked;
        if (afresh) {
            const double reach =
                step_ * std::copysign(std::max(std::abs(picked.threshold), 1.0) * 20, picked.threshold);
            cells.setSize(kPersistenceSamples, kPersistenceLevels);
            cells.setRange({0, (kPersistenceSamples - 1) * sampleNs_}, {-reach / 20, reach});
            cells.fill(NAN);
            most_ = 2;
        }
        for (const bench::LiveFill::Island& island : own_) {
            const auto samples = samplesOf(island);
            for (int i = 0; i < std::min(static_cast<int>(samples.size()), kPersistenceSamples); ++i) {
                int level = 0;
                cells.coordToCell(0, step_ * (samples[static_cast<std::size_t>(i)] - picked.pedestal), nullptr,
                                  &level);
                if (level >= 0 && level < kPersistenceLevels) {
                    cells.setCell(i, level, std::fmax(cells.cell(i, level), 0) + 1);
                    most_ = std::max(most_, cells.cell(i, level));
                }
            }
        }
        persistenceMap_->setDataRange({1, most_});
        persistence_->setTitle(QString("Persistence of channel %1, over the fills shown").arg(picked.channel));
        persistence_->refresh();
    }

    void drawHighest() {
        for (std::size_t rank = 0; rank < 4; ++rank) {
            QCPGraph* line = highest_->graph(static_cast<int>(rank));
            line->data()->clear();
            line->setName(rank < fill_->traces.size() ? QString("channel %1").arg(fill_->traces[rank].channel)
                                                      : "–");
            for (std::size_t i = 0; rank < fill_->traces.size() && i < fill_->traces[rank].samples.size(); ++i) {
                line->addData(static_cast<double>(i) * sampleNs_, step_ * fill_->traces[rank].samples[i]);
            }
        }
        highest_->setTitle(
            fill_->traces.empty()
                ? QString("No island in fill %1").arg(fill_->fill)
                : QString("Highest island, at %1 µs").arg(fill_->tracesBegin * sampleNs_ / 1000, 0, 'f', 2));
        highest_->refresh();
    }

    void drawCounts() {
        Plot::Points points;
        double least = HUGE_VAL;
        double most = 0;
        for (const auto& [found, truth] : islandCounts_) {
            points.append({found, truth});
            least = std::min({least, found, truth});
            most = std::max({most, found, truth});
        }
        counts_->setTitle(points.isEmpty() ? "Only our own emulator has a truth" : "True against found islands");
        counts_->graph(0)->data()->set(points);
        counts_->graph(1)->data()->clear();
        if (!points.isEmpty()) {
            counts_->graph(1)->data()->set({{least - 1, least - 1}, {most + 1, most + 1}});
        }
        counts_->refresh();
    }

    void drawEnergies() {
        energies_->graph(0)->data()->clear();
        energies_->graph(1)->data()->clear();
        double highest = 500;
        for (const precession::EnergyBin& bin : wiggle_->energies) {
            energies_->graph(0)->addData(bin.mev, bin.seen);
            energies_->graph(1)->addData(bin.mev, bin.corrected);
            highest = bin.seen > 0 ? bin.mev : highest;
        }
        energies_->setWholeRange({0, 1.1 * highest});
        energies_->refresh();
    }

    QSpinBox* island_ = named<QSpinBox>("island");
    Plot* browser_ = new Plot("browser", "The picked channel", "time in the island (ns)", "ADC counts");
    Plot* persistence_ = new Plot("persistence", "Persistence", "time in the island (ns)", "ADC counts");
    Plot* highest_ = new Plot("traces", "Highest island", "time in the island (ns)", "ADC counts");
    Plot* energies_ =
        new Plot("energies", "Positrons of the run, after the fit's start", "energy (MeV)", "positrons a bin");
    Plot* counts_ =
        new Plot("true_islands", "True against found islands", "found islands a fill", "true islands a fill");
    std::deque<std::pair<double, double>> islandCounts_;
    std::shared_ptr<const bench::LiveFill> counted_;
    std::int64_t countedRun_ = 0;
    QCPColorMap* persistenceMap_;
    double most_ = 2;
    std::int64_t runStarted_ = 0;
    std::shared_ptr<const bench::LiveFill> fill_;
    std::shared_ptr<const bench::LiveWiggle> wiggle_;
    std::vector<bench::LiveFill::Island> own_;
    double sampleNs_ = 1;
    double step_ = 1;  ///< of a count, in the source's unit
};

const bool pulsesIsRegistered = registerView<PulsesView>(20, "Pulses");

}  // namespace
}  // namespace beambench::gui
