#pragma once

#include "bench/report/report.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

// Both throw InputError for a run that the database does not have.

/// A run's outcome, crates, calibration sets, conditions, alarms and notes.
[[nodiscard]] Report showRun(std::uint32_t run, db::Database& database);
/// What differs between two runs: in their sources, settings, constants and conditions.
[[nodiscard]] Report compareRuns(std::uint32_t a, std::uint32_t b, db::Database& database);

}  // namespace beambench::bench
