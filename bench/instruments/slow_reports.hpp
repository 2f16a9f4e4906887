#pragma once

// Slow control outside a run: watching the instruments, and looking back at their readings.

#include <functional>

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// Calls its argument again and again, and returns when the work should end.
using KeepGoing = std::function<void(const std::function<void()>&)>;

/// Reads the supply and the thermometer into the database, and logs each reading. The report fails if an alarm was
/// raised. Throws InputError if the settings name neither instrument.
[[nodiscard]] Report watchInstruments(const Settings& settings, const std::filesystem::path& database,
                                      const KeepGoing& keepGoing);

/// Sums up the readings and alarms since a UTC time, or all of them if that is empty. Unless `out` is empty, each
/// reading is also written there as CSV.
[[nodiscard]] Report reportReadings(const std::string& sinceTime, const std::filesystem::path& out,
                                    db::Existing existing, db::Database& database);

}  // namespace beambench::bench
