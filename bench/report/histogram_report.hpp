#pragma once

#include <map>

#include "bench/api/bench.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// Adds all that is known of a histogram, with the count of every bin.
void describeHistogram(const Histogram& histogram, Report& report);
/// Adds the table `histograms`, with a row as from describeHistogram() for each.
void describeHistograms(std::span<const Histogram> histograms, Report& report);
/// The processors' own histograms, and then those that the settings define or else the channels' spectra.
[[nodiscard]] std::vector<Histogram> histogramsToReport(const Snapshot& now);

/// The numbers that limits can be put on: entries, mean and rms, and each fitted value and its error, as fit_mean
/// and fit_mean_error. A fit that failed gives none.
[[nodiscard]] std::map<std::string, double> quantitiesOf(const Histogram& histogram);

/// For a terminal: the title, a rough picture and the summary.
[[nodiscard]] std::string pictureOf(const Histogram& histogram);
/// For a terminal: a line for each.
[[nodiscard]] std::string listOf(std::span<const Histogram> histograms);

}  // namespace beambench::bench
