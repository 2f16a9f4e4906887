// The measurement "histogram": each channel's peaks go into a histogram, whose moments and fit can be limited.

#include <fmt/core.h>

#include <array>

#include "bench/histograms/filler.hpp"
#include "bench/peaks/peak_measurer.hpp"
#include "bench/procedures/measures.hpp"
#include "bench/procedures/test_stand.hpp"
#include "bench/report/histogram_report.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

/// What each shape gives, in the order of fitting::Shape.
const std::vector<std::string_view>& fittedQuantitiesOf(fitting::Shape shape) {
    static const std::array<std::vector<std::string_view>, fitting::kShapeNames.size()> all{{
        {"fit_mean", "fit_sigma", "fit_fwhm", "fit_area"},
        {"fit_mean", "fit_sigma", "fit_fwhm", "fit_area", "fit_background"},
        {"fit_lifetime", "fit_area"},
        {"fit_lifetime", "fit_area", "fit_background"},
        {"fit_mpv", "fit_width", "fit_sigma", "fit_area"},
        {"fit_gain", "fit_noise", "fit_crosstalk", "fit_photoelectrons", "fit_gain_spread", "fit_pedestal"},
    }};
    return all.at(static_cast<std::size_t>(shape));
}

std::vector<Definition> stepDefinition(const Settings& settings) {
    HistogramSettings own = settings.sections.named<HistogramSettings>()["step"];
    own.perChannel = Switch::On;
    std::vector<Definition> one;
    one.emplace_back("step", own, [](std::string_view key) { return fmt::format("histogram.{}", key); });
    return one;
}

/// Takes fills through the engine and the peaks into the step's histograms.
class StepHistograms {
public:
    StepHistograms(const Settings& settings, const SourceInfo& source, db::Database& database)
        : constants_(constantsFor(settings, source, &database)),
          config_(withChannelScales(engineConfigOf(settings, source.map, source.samples, source.scale), source)),
          engine_(calo::makeEngine(config_, Backend::Cpu)),
          measurer_(settings, config_, source, constants_),
          filler_(stepDefinition(settings), dataChannelsOf(headerOf(settings, source, constants_), settings)) {}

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

Observation observationOf(const Histogram& histogram, std::span<const std::string_view> quantities) {
    Observation seen{.note = histogram.fit ? histogram.fit->failure : ""};
    // A quantity that a failed fit does not give is NaN, which breaks any limit on it.
    for (const std::string_view name : quantities) {
        seen.values[std::string(name)] = NAN;
    }
    for (const auto& [name, value] : quantitiesOf(histogram)) {
        seen.values[name] = value;
    }
    for (std::size_t bin = 0; bin < histogram.bins(); ++bin) {
        seen.curve.push_back(
            {(histogram.edge(bin) + histogram.edge(bin + 1)) / 2, static_cast<double>(histogram.counts[bin])});
    }
    return seen;
}

Observations measureHistogram(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    using enum Acquisition::Trigger;
    const auto trigger =
        std::array{AsSet, Software, Laser}.at(static_cast<std::size_t>(settings.procedure.histogramTrigger));
    std::optional<StepHistograms> histograms;
    tested.acquireFills(settings, settings.procedure.histogramEvents, trigger,
                        [&](const SourceInfo& source, const RawEvent& raw, const calo::Fill& fill) {
                            if (!histograms) {
                                histograms.emplace(settings, source, tested.stand().database());
                            }
                            histograms->add(raw, fill);
                        });
    const std::vector<std::string_view> quantities = histogramQuantitiesOf(settings);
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

std::vector<std::string_view> histogramQuantitiesOf(const Settings& settings) {
    std::vector<std::string_view> all{"entries", "mean", "rms"};
    if (const std::optional<fitting::Shape> shape = stepDefinition(settings).front().fit) {
        std::ranges::copy(fittedQuantitiesOf(*shape), std::back_inserter(all));
        all.emplace_back("fit_chi2_per_ndf");
    }
    return all;
}

}  // namespace beambench::bench
