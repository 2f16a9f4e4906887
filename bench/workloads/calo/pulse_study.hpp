#pragma once

// The pulse fit and the clustering against the emulator's truth.

#include "bench/calibration/calibration.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {

struct Accuracy {
    Moments timePs;
    Moments heightPercent;
    std::uint64_t trials = 0;
    std::uint64_t right = 0;  ///< each true pulse was found once, within 1 ns, and no other
    std::uint64_t split = 0;  ///< more were found than there were
};

struct PulseStudy {
    std::string device;
    Accuracy single;     ///< pulses of 500 to 3500 ADC counts
    Accuracy pairs;      ///< both above 500 counts, within a factor of three, and together under 3500
    Accuracy saturated;  ///< pulses of 4000 to 8000 ADC counts
    /// Errors of the beam's positrons above 1 GeV, a crystal or more from the edge and 50 ns from any other.
    Moments energyPercent;
    Moments timePs;
    Moments positionCrystals;  ///< along x
    std::uint64_t positrons = 0;
};

[[nodiscard]] PulseStudy studyPulses(const Settings& settings, const db::RunConstants& constants, Backend backend,
                                     std::uint64_t fills, double pairGapNs);

}  // namespace beambench::bench
