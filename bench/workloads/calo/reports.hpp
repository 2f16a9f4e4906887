#pragma once

// The operations behind the calorimeter's `study` commands. The settings must have their seed.

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// Fits `seeds` independent samples of `fills` fills each. The report fails if a fit does.
[[nodiscard]] Report reportPrecessionStudy(const Settings& settings, std::uint64_t fills, std::uint64_t seeds);
/// `out` is a folder for a plot and a table, and may be empty.
[[nodiscard]] Report reportIslandStudy(const Settings& settings, Backend backend,
                                       const std::vector<double>& thresholds, std::uint64_t fills,
                                       const std::filesystem::path& out, db::Existing existing);
/// Uses the calibrations that are in force in the database.
[[nodiscard]] Report reportPulseStudy(const Settings& settings, Backend backend, std::uint64_t fills,
                                      double pairGapNs, db::Database& database);
[[nodiscard]] Report reportCalibrationStudy(const Settings& settings, db::Database& database);

}  // namespace beambench::bench
