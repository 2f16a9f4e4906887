#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "db/io/output_file.hpp"
#include "engine/precession/fit.hpp"
#include "engine/precession/t_method.hpp"

namespace beambench::db {

struct FitReport {
    std::string_view method;
    const precession::Fit& fit;
    std::span<const precession::StartScanPoint> scan;
    std::span<const precession::EnergyBin> energies;  ///< the fits in bins of energy; may be empty
    std::optional<double> blindingPpm;                ///< the blinding offset, which is added to each R
    std::span<const std::string> leftOut;             ///< sentences that say which data of the runs the fit lacks
};

/// Writes METHOD.html with the plots, and their numbers as METHOD_*.csv.
void writeFitReport(const std::filesystem::path& folder, Existing existing, const FitReport& report);

}  // namespace beambench::db
