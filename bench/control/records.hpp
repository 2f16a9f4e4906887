#pragma once

// What the database holds, as tables. Each throws InputError for what it does not have.

#include "bench/api/table.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

[[nodiscard]] Table listRuns(db::Database& database, const std::string& wanted);

/// An empty kind stands for all.
[[nodiscard]] Table listSets(db::Database& database, std::string_view kind);
/// Every part of either. The last column says whether it is the same in both.
[[nodiscard]] Table compareSets(db::Database& database, std::int64_t a, std::int64_t b);
[[nodiscard]] Table historyOf(db::Database& database, std::string_view kind, const std::string& part);

/// At most about a thousand of each quantity, with the extremes kept.
[[nodiscard]] Table recentReadings(db::Database& database, double hours);
/// The newest first.
[[nodiscard]] Table recentAlarms(db::Database& database, double hours);

}  // namespace beambench::bench
