#pragma once

// What the database holds, as tables. Each throws InputError for what it does not have.

#include "bench/api/table.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

[[nodiscard]] Table listRuns(db::Database& database, const std::string& wanted);

/// Lists the calibration sets of one kind, or of all kinds if `kind` is empty.
[[nodiscard]] Table listSets(db::Database& database, std::string_view kind);
/// A row for every part in either set. The last column says whether its constant is the same in both.
[[nodiscard]] Table compareSets(db::Database& database, std::int64_t a, std::int64_t b);
[[nodiscard]] Table historyOf(db::Database& database, std::string_view kind, const std::string& part);

/// At most about a thousand readings of each quantity, with the extremes kept.
[[nodiscard]] Table recentReadings(db::Database& database, double hours);
/// All readings from a time on, which is written as users type it. An empty one stands for the beginning.
[[nodiscard]] Table readingsSince(db::Database& database, const std::string& time);
/// The newest first.
[[nodiscard]] Table recentAlarms(db::Database& database, double hours);

/// What one scenario has measured or, for an empty name, what all have. The oldest values come first.
[[nodiscard]] Table listRegressions(db::Database& database, const std::string& scenario);

}  // namespace beambench::bench
