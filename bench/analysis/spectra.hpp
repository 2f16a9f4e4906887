#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "bench/settings/settings.hpp"
#include "engine/calo/pulses/sag_meter.hpp"
#include "engine/precession/q_method.hpp"
#include "engine/precession/t_method.hpp"

namespace beambench::bench {

/// What the laser's shots within fills show for one crate in one run.
struct CrateSag {
    std::uint32_t run = 0;
    unsigned crate = 0;
    double sampleNs = 0;
    calo::MeasuredSag measured;
};

struct Spectra {
    precession::QSpectrum q;
    std::optional<precession::TSpectrum> t;  ///< the T-method's spectrum; only if some fill has fitted pulses
    std::uint64_t damagedFills = 0;          ///< fills that the runs flag as damaged; they are left out
    std::vector<std::string> cuts;           ///< where run files end early or are damaged
    std::vector<std::string> leftOut;        ///< sentences that tell the user what the spectra lack
    std::uint64_t fills = 0;  ///< the undamaged fills; the Q-method leaves out those with laser shots
    std::vector<CrateSag> sags;
};

/// Adds up all undamaged fills of the runs, each given by its first file. Throws InputError for runs that are
/// binned differently, or that hold the same fills, which would make the errors too small.
[[nodiscard]] Spectra readSpectra(std::span<const std::filesystem::path> runs, const Settings& settings,
                                  const std::filesystem::path& database);

}  // namespace beambench::bench
