#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "db/io/output_file.hpp"
#include "db/sqlite/calibrations.hpp"

namespace beambench::db {

/// As CSV, with a row for each constant.
void writeCalibrations(const std::filesystem::path& path, Existing existing, std::span<const CalibrationSet> sets);

/// What a user says about all rows of an import. It wins over what the rows say.
struct ImportOptions {
    std::optional<std::string> tag;
    std::optional<std::string> author;
    std::optional<std::string> comment;
    std::optional<std::string> validFrom;
    std::optional<std::string> validUntil;
    /// Gives the name under which a row's part is stored, or throws InputError. Without it, names stay as typed.
    std::function<std::string(const CalibrationKind&, const std::string&)> nameOfPart;
};

/// Only kind, part and value are needed; what a row does not say is as in `usual`. Rows that agree in all but the
/// constant make a set, and the sets come in the order in which they must be added, whatever that of the rows.
///
/// Rows that were exported from one of the `stored` sets make a new set: what they only repeat of the old one's
/// author, comment and start is left out, and they are valid from now. Throws InputError.
[[nodiscard]] std::vector<CalibrationSet> readCalibrations(const std::filesystem::path& path,
                                                           const CalibrationSet& usual,
                                                           const ImportOptions& options = {},
                                                           std::span<const CalibrationSet> stored = {});

}  // namespace beambench::db
