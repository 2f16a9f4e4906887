#pragma once

#include <cstdint>
#include <vector>

namespace beambench::emulator {

inline constexpr double kEndpointMev = 3100;
inline constexpr double kPrecessionMhz = 0.2291;

struct BeamSettings {
    double positronsPerFill = 520;  ///< the mean in a record without end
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
};

/// The truth about a particle that reaches the calorimeter.
struct Positron {
    double timeNs = 0;  ///< from the record's first sample
    double energyMev = 0;
    double x = 0;  ///< across the calorimeter's face, from 0 to 1
    double y = 0;
};

/// Replaces `positrons` with one fill's decays before `endNs`, in time order.
void drawFill(const BeamSettings& beam, std::uint64_t seed, std::uint64_t fill, double endNs,
              std::vector<Positron>& positrons);

/// A test beam's particle, which fired the front-panel trigger at `triggerNs`.
Positron drawTestBeamParticle(const BeamSettings& beam, std::uint64_t seed, std::uint64_t index, double triggerNs);

}  // namespace beambench::emulator
