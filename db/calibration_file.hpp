#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "db/io/output_file.hpp"
#include "db/sqlite/calibrations.hpp"

namespace beambench::db {

/// As CSV, with a row for each constant.
void writeCalibrations(const std::filesystem::path& path, Existing existing, std::span<const CalibrationSet> sets);

/// Only kind, part and value are needed; what a row does not say is as in `usual`. Rows that agree in all but the
/// constant make a set. Throws InputError.
[[nodiscard]] std::vector<CalibrationSet> readCalibrations(const std::filesystem::path& path,
                                                           const CalibrationSet& usual);

}  // namespace beambench::db
