#pragma once

// The histogram that a procedure's step defines.

#include "bench/histograms/filler.hpp"
#include "bench/scans/scan_measure.hpp"

namespace beambench::bench {

/// The section of the settings that holds a step's own table `histogram`.
inline constexpr const char* kStepHistogram = "histogram.step.";

[[nodiscard]] HistogramSettings stepHistogramOf(const Settings& settings);
/// Throws InputError for a mistake in the histogram.
[[nodiscard]] std::vector<Definition> stepDefinition(const HistogramSettings& histogram);
/// The quantities that it gives, the most telling one first. Throws InputError for a mistake in it.
[[nodiscard]] std::vector<StepQuantity> quantitiesGivenBy(const HistogramSettings& histogram);
/// One of `quantities` that a failed fit does not give is NaN, which breaks any limit on it.
[[nodiscard]] db::Observation observationOf(const Histogram& histogram, std::span<const StepQuantity> quantities);

/// Counts the step's histogram in each point's run.
[[nodiscard]] ScanMeasure runHistogramMeasure();

}  // namespace beambench::bench
