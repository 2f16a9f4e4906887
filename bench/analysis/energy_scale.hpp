#pragma once

#include "bench/analysis/run_histograms.hpp"

namespace beambench::bench {

struct EnergyScaleRequest {
    std::vector<std::string> runs;
    std::string channel;  ///< as in an expression; it may be empty if the data have only one
    std::string of = "height";
    std::vector<double> bins;           ///< as HistogramSettings::bins
    std::vector<std::string> energies;  ///< in keV, unless one ends in MeV. Without any, the lines are only listed
    std::vector<double> near;           ///< for each energy, about where its line is; or empty
    Provenance provenance;
    HistogramFile out;  ///< its path may be empty
};

/// Finds the lines of one channel's spectrum. If their energies are named, it stores the scale as a calibration.
/// The report fails, and nothing is stored, if the energies cannot be given to lines or a run is not whole.
[[nodiscard]] Report makeEnergyScale(const EnergyScaleRequest& request, const Settings& settings,
                                     const std::filesystem::path& database);

}  // namespace beambench::bench
