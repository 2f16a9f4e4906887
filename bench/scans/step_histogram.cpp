#include "bench/scans/step_histogram.hpp"

#include <fmt/core.h>

#include <array>

#include "bench/analysis/run_histograms.hpp"
#include "bench/report/histogram_report.hpp"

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

void measureRunHistogram(const PointRun& run, db::ScanPoint& point) {
    const HistogramSettings own = stepHistogramOf(run.settings);
    const std::vector<StepQuantity> quantities = quantitiesGivenBy(own);
    const auto makeFiller = [&](const Settings& /*ofRun*/, DataChannels channels) {
        return Filler(stepDefinition(own), std::move(channels));
    };
    const CountedRuns all = countRuns({{run.file.string()}}, makeFiller, run.settings, run.database);
    if (own.perChannel == Switch::Off) {
        point.whole = observationOf(fitted(all.histograms.front()), quantities);
        return;
    }
    for (const Counted& counted : all.histograms) {
        if (const auto place = static_cast<std::uint32_t>(counted.channel); run.places.contains(place)) {
            point.channels[place] = observationOf(fitted(counted), quantities);
        }
    }
    averageChannels(point);
}

}  // namespace

HistogramSettings stepHistogramOf(const Settings& settings) {
    return settings.sections.named<HistogramSettings>()["step"];
}

std::vector<Definition> stepDefinition(const HistogramSettings& histogram) {
    std::vector<Definition> one;
    one.emplace_back("step", histogram, [](std::string_view key) { return fmt::format("histogram.{}", key); });
    return one;
}

std::vector<StepQuantity> quantitiesGivenBy(const HistogramSettings& histogram) {
    std::vector<StepQuantity> all;
    if (const std::optional<fitting::Shape> shape = stepDefinition(histogram).front().fit) {
        for (const std::string_view name : fittedQuantitiesOf(*shape)) {
            all.push_back({name});
        }
        all.push_back({"fit_chi2_per_ndf"});
    }
    all.insert(all.end(), {{"mean"}, {"rms"}, {"entries"}});
    return all;
}

db::Observation observationOf(const Histogram& histogram, std::span<const StepQuantity> quantities) {
    db::Observation seen{.note = histogram.fit ? histogram.fit->failure : ""};
    for (const StepQuantity& quantity : quantities) {
        seen.values[std::string(quantity.name)] = NAN;
    }
    for (const auto& [name, value] : quantitiesOf(histogram)) {
        seen.values[name] = value;
    }
    seen.values["mean_error"] = histogram.rms / std::sqrt(static_cast<double>(histogram.entries()));
    for (std::size_t bin = 0; bin < histogram.bins(); ++bin) {
        seen.curve.push_back(
            {(histogram.edge(bin) + histogram.edge(bin + 1)) / 2, static_cast<double>(histogram.counts[bin])});
    }
    return seen;
}

ScanMeasure runHistogramMeasure() {
    return {.name = "histogram",
            .measure = measureRunHistogram,
            .curves = {"The histograms", "the step's expression", "entries"}};
}

}  // namespace beambench::bench
