#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

#include "db/io/output_file.hpp"
#include "db/sqlite/calibrations.hpp"

namespace beambench::db {

/// Writes the sets as CSV, with a row for each constant.
void writeCalibrations(const std::filesystem::path& path, Existing existing, std::span<const CalibrationSet> sets);

/// Values that the user gives for all rows of an import. They override what the rows say.
struct ImportOptions {
    std::optional<std::string> tag;
    std::optional<std::string> author;
    std::optional<std::string> comment;
    std::optional<std::string> validFrom;
    std::optional<std::string> validUntil;
    /// Gives the name under which a row's part is stored, or throws InputError. Without it, names stay as typed.
    std::function<std::string(const CalibrationKind&, const std::string&)> nameOfPart;
};

/// Reads a table of constants. Only the columns kind, part and value are needed; the rest defaults to `usual`.
/// Rows that differ only in their constant form one set, and the sets are returned in the order in which they must
/// be added. Rows that were exported from one of the `stored` sets form a new set that is valid from now; an
/// author, comment or start that only repeats the old set's is dropped. Throws InputError.
[[nodiscard]] std::vector<CalibrationSet> readCalibrations(const std::filesystem::path& path,
                                                           const CalibrationSet& usual,
                                                           const ImportOptions& options = {},
                                                           std::span<const CalibrationSet> stored = {});

}  // namespace beambench::db
