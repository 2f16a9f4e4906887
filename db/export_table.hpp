#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "db/midas/run_files.hpp"

namespace beambench::db {

[[nodiscard]] std::vector<std::string> exportTableNames();

/// Writes one of a run's tables as CSV, and returns its number of rows.
std::uint64_t exportTable(RunReader& run, std::string_view table, const std::filesystem::path& csv,
                          Existing existing);

}  // namespace beambench::db
