#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "bench/settings/settings.hpp"
#include "engine/precession/q_method.hpp"
#include "engine/precession/t_method.hpp"

namespace beambench::bench {

struct Spectra {
    precession::QSpectrum q;
    std::optional<precession::TSpectrum> t;  ///< if any fill had its pulses fitted
    std::uint64_t damagedFills = 0;          ///< that the runs flag, and that are left out
    std::vector<std::string> cuts;           ///< where run files end early or are damaged
    std::vector<std::string> leftOut;        ///< all that is missing, in sentences
};

/// Of all undamaged fills in some runs, each given by its first file. Throws InputError for runs that are binned
/// differently, or that hold the same fills, which would make the errors too small.
[[nodiscard]] Spectra readSpectra(std::span<const std::filesystem::path> runs, const Settings& settings,
                                  const std::filesystem::path& database);

}  // namespace beambench::bench
