#pragma once

#include "bench/report/report.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// Lists the parts whose constants differ between two sets of one kind. Throws InputError.
[[nodiscard]] Report reportSetDifferences(db::Database& database, std::int64_t first, std::int64_t second);

}  // namespace beambench::bench
