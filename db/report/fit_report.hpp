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
    std::span<const precession::EnergyBin> energies;  ///< may be empty
    std::optional<double> blindingPpm;                ///< is added to each R
    std::span<const std::string> leftOut;             ///< what the fit lacks of its runs, in sentences
};

/// METHOD.html with the plots, and their numbers as METHOD_*.csv.
void writeFitReport(const std::filesystem::path& folder, Existing existing, const FitReport& report);

}  // namespace beambench::db
