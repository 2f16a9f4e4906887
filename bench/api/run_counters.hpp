#pragma once

// The counters of a run and of each crate, listed once for every report and view.

#include "bench/api/status.hpp"
#include "bench/api/table.hpp"

namespace beambench::bench {

/// The counters of the data flow, and then those of the run's processors and monitors.
[[nodiscard]] std::vector<Counter> countersOf(const RunStatus& run);
[[nodiscard]] std::vector<Counter> countersOf(const CrateStatus& crate);

/// A count as a whole number, any other value as a real one, and an unknown value as an empty cell.
[[nodiscard]] Cell cellOf(const Counter& counter);
/// A row for each crate of a run with several.
[[nodiscard]] Table crateTable(const RunStatus& run);

/// Adds the run's present counters to its history if the last entry is old enough, and drops those that are too
/// old. Returns the same pointer if nothing was added.
[[nodiscard]] std::shared_ptr<const RunHistory> extended(std::shared_ptr<const RunHistory> history,
                                                         const RunStatus& run);

}  // namespace beambench::bench
