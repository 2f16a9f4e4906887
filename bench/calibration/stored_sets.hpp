#pragma once

// Choosing, showing and importing the sets of constants in the database. Each function throws InputError.

#include "bench/calibration/calibration.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

struct SetChoice {
    std::vector<std::int64_t> sets;  ///< their numbers; if empty, the constants in force are chosen
    std::string kind;                ///< only this kind of the constants in force; empty for all kinds
    std::string time;                ///< the UTC time at which they were in force; empty for now
};

/// Gives the named sets, or else those constants of each set that are in force for real or for emulated devices.
[[nodiscard]] std::vector<db::CalibrationSet> chosenSets(const SetChoice& choice, const Settings::Calib& calib,
                                                         db::Database& database);

[[nodiscard]] Table tableOfConstants(std::span<const db::CalibrationSet> sets);

struct SetImport {
    std::string file;       ///< a CSV file
    bool emulated = false;  ///< for emulated devices, and not for real ones
    Provenance provenance;  ///< what is given here wins over the file's columns
};

/// Stores all of the file's sets or none, and returns their numbers.
std::vector<std::int64_t> importSets(const SetImport& request, const Settings& settings, db::Database& database);

/// Stores one set, and returns its number. The parts' names are checked as in an import.
std::int64_t addSet(std::string_view kind, std::vector<db::Constant> constants, bool emulated,
                    const Provenance& provenance, const Settings& settings, db::Database& database);

}  // namespace beambench::bench
