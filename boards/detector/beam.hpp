#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

namespace beambench::emulator {

inline constexpr double kEndpointMev = 3100;
inline constexpr double kPrecessionMhz = 0.2291;

/// A test beam that comes for some seconds, and then pauses.
struct Spills {
    double seconds = 5;
    double pauseSeconds = 0;

    [[nodiscard]] bool hasBeamAt(double secondsInRun) const {
        return std::fmod(secondsInRun, seconds + pauseSeconds) < seconds;
    }
};

/// The muons in a storage ring, and a test beam. CBO is the coherent betatron oscillation of the stored beam.
struct BeamSettings {
    double positronsPerFill = 520;  ///< the mean number that an endless record would hold
    std::uint32_t injectionSample = 8000;
    double lifetimeUs = 64.44;
    double rPpm = 0;  ///< the precession frequency's offset from kPrecessionMhz
    double phase = 2.08;
    double cboAmplitude = 0.004;
    double cboRadPerUs = 2.34;
    double cboLifetimeUs = 190;
    double cboPhase = 0;
    double frontPanelHz = 500;
    double testBeamMev = 2000;
    double spotMm = 0.5;  ///< the test beam's rms width
    Spills spills;
    std::uint32_t inFillLaserEvery = 0;  ///< the laser also fires within one fill in this many; 0 means never
};

/// A particle that reaches the calorimeter, with its true time, energy and position.
struct Positron {
    double timeNs = 0;  ///< from the record's first sample
    double energyMev = 0;
    double x = 0;  ///< across the calorimeter's face, from 0 to 1
    double y = 0;
};

/// Replaces `positrons` with the decays of one fill that come before `endNs`, in time order. `sampleNs` turns the
/// injection's sample into a time.
void drawFill(const BeamSettings& beam, double sampleNs, std::uint64_t seed, std::uint64_t fill, double endNs,
              std::vector<Positron>& positrons);

}  // namespace beambench::emulator
