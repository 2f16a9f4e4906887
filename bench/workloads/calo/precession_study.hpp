#pragma once

// Checks the precession fit against the truth, over many seeds of hits without waveforms.

#include <cstdint>

#include "bench/settings/settings.hpp"
#include "bench/support/moments.hpp"
#include "engine/precession/t_method.hpp"

namespace beambench::bench {

/// One method's fits over many seeds. A pull is (fitted - true) / error.
struct Pulls {
    Moments r;
    Moments lifetime;
    Moments rErrorPpm;
    Moments asymmetry;
    Moments reducedChi2;
    Moments pValue;
    std::uint64_t withCbo = 0;
    std::uint64_t failed = 0;
    std::string failure;  ///< why the last failed fit did so
};

struct PrecessionStudy {
    std::uint64_t positrons = 0;  ///< over all seeds
    Pulls tMethod;
    Pulls tMethodWithPileup;
    Pulls qMethod;
    Moments sagPercent;  ///< the depth that was measured, for each seed whose energies were corrected
};

/// The seeds count up from the settings'. The Q-sums get the detector's noise and pedestal errors.
/// If the settings ask for it, each seed's energies are corrected for the sag that its own laser shots show.
[[nodiscard]] PrecessionStudy studyPrecession(const Settings& settings, std::uint64_t fills, std::uint64_t seeds);

}  // namespace beambench::bench
