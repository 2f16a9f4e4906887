// The measurement "histogram": each channel's peaks go into a histogram, whose moments and fit can be limited.

#include <array>

#include "bench/histograms/filler.hpp"
#include "bench/peaks/peak_measurer.hpp"
#include "bench/procedures/measures.hpp"
#include "bench/procedures/test_stand.hpp"
#include "bench/scans/step_histogram.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

HistogramSettings forEachChannel(const Settings& settings) {
    HistogramSettings own = stepHistogramOf(settings);
    own.perChannel = Switch::On;
    return own;
}

/// Takes fills through the engine and the peaks into the step's histograms.
class StepHistograms {
public:
    StepHistograms(const Settings& settings, const SourceInfo& source, db::Database& database)
        : constants_(constantsFor(settings, source, &database)),
          config_(withChannelScales(engineConfigOf(settings, source.map, source.samples, source.scale), source)),
          engine_(calo::makeEngine(config_, Backend::Cpu)),
          measurer_(settings, config_, source, constants_),
          filler_(stepDefinition(forEachChannel(settings)),
                  dataChannelsOf(headerOf(settings, source, constants_), settings)) {}

    void add(const RawEvent& raw, const calo::Fill& fill) {
        PeakTable* table = raw.info.damage != 0 ? nullptr
                                                : measurer_.measure(engine_->process(fill),
                                                                    {fill.channels, raw.widthsNs, raw.isClipped});
        if (table == nullptr) {
            return;
        }
        const db::StoredTable& rows = table->asStored();
        event_.clear();
        for (std::size_t r = 0; r < rows.rows; ++r) {
            const PeakRow row = readPeak(rows, r);
            event_.peaks.push_back({row, row.channel, event_.fill});
        }
        filler_.fill(event_);
        ++event_.fill;
    }

    [[nodiscard]] std::vector<Counted> counted() const { return filler_.counted(); }

private:
    static db::RunHeader headerOf(const Settings& settings, const SourceInfo& source,
                                  const db::RunConstants& constants) {
        return {.samples = source.samples,
                .sampleNs = source.sampleNs,
                .map = source.map,
                .settings = listSettings(settings),
                .constants = constants,
                .scale = source.scale,
                .channels =
                    describeChannels(source, settings.crate.number, settings.sections.named<ChannelSettings>())};
    }

    db::RunConstants constants_;
    calo::Config config_;
    std::unique_ptr<calo::Engine> engine_;
    PeakMeasurer measurer_;
    Filler filler_;
    SeenEvent event_;
};

Observations measureHistogram(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    using enum Acquisition::Trigger;
    const auto trigger =
        std::array{AsSet, Software, Laser}.at(static_cast<std::size_t>(settings.procedure.histogramTrigger));
    std::optional<StepHistograms> histograms;
    tested.stand().lab().needBeam(trigger == AsSet);
    tested.acquireFills(settings, settings.procedure.histogramEvents, trigger,
                        [&](const SourceInfo& source, const RawEvent& raw, const calo::Fill& fill) {
                            if (!histograms) {
                                histograms.emplace(withFindingsOf(source, settings), source,
                                                   tested.stand().database());
                            }
                            histograms->add(raw, fill);
                        });
    tested.stand().lab().needBeam(false);
    const std::vector<StepQuantity> quantities = histogramQuantitiesOf(settings);
    Observations found;
    for (const Counted& own : histograms ? histograms->counted() : std::vector<Counted>()) {
        if (const auto c = static_cast<std::uint32_t>(own.channel); std::ranges::binary_search(channels, c)) {
            found[c] = observationOf(fitted(own), quantities);
        }
    }
    return found;
}

}  // namespace

Measure histogramMeasure() {
    return {.name = "histogram",
            .take = measureHistogram,
            .curves = {"The channels' histograms", "the step's expression", "entries"}};
}

std::vector<StepQuantity> histogramQuantitiesOf(const Settings& settings) {
    return quantitiesGivenBy(forEachChannel(settings));
}

}  // namespace beambench::bench
