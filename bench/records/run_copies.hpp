#pragma once

// Taking a bench's data elsewhere, and checking that they are whole.

#include "bench/report/report.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// The name of the database in a copy's folder.
inline constexpr const char* kCopiedDatabase = "bench.sqlite";

/// Copies the database and the files of `runs` into a folder, while other programs go on using them. A run is a
/// number or a range such as "7-12"; none stands for all. An earlier copy of the same bench there is brought up to
/// date. The report fails if a file is missing or damaged. Throws InputError if something there would be lost.
[[nodiscard]] Report copyRuns(const std::vector<std::string>& runs, const std::filesystem::path& folder,
                              db::Database& database);

/// Reads every file that the database lists. The report names those that are missing or damaged, and then fails.
[[nodiscard]] Report verifyRuns(const std::filesystem::path& database);

}  // namespace beambench::bench
