#pragma once

// Time histograms and their fits, as CSV.

#include <filesystem>
#include <span>
#include <vector>

#include "db/io/file.hpp"
#include "engine/precession/fit.hpp"

namespace beambench::db {

/// A table with the columns t_us and counts, put in time order. Throws InputError unless the bins are evenly
/// spaced.
[[nodiscard]] std::vector<precession::Bin> readHistogram(const std::filesystem::path& path);
void writeHistogram(const std::filesystem::path& path, Existing existing, std::span<const precession::Bin> bins);

/// METHOD_residuals.csv, METHOD_spectrum.csv and METHOD_start_scan.csv. `offsetPpm` is added to each R.
void writeFitTables(const std::filesystem::path& folder, std::string_view method, Existing existing,
                    const precession::Fit& fit, std::span<const precession::StartScanPoint> scan,
                    double offsetPpm);

}  // namespace beambench::db
