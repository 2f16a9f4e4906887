#include "boards/utca/beam.hpp"

#include <algorithm>

#include "boards/utca/random.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::emulator {
namespace {

/// The decay spectrum in the laboratory, in y = E / 3.1 GeV. It is largest, 5, at y = 0.
double spectrum(double y) {
    return (y - 1) * (4 * y * y - 5 * y - 5);
}

/// From -0.2 at y = 0 to 1 at the endpoint.
double asymmetry(double y) {
    return (-8 * y * y + y + 1) / (4 * y * y - 5 * y - 5);
}

double drawEnergyFraction(Random& random) {
    for (;;) {
        if (const double y = random.uniform(); 5 * random.uniform() < spectrum(y)) {
            return y;
        }
    }
}

}  // namespace

// A Poisson process at the highest rate that the modulations can reach, thinned by their value at each candidate.
void drawFill(const BeamSettings& beam, std::uint64_t seed, std::uint64_t fill, double endNs,
              std::vector<Positron>& positrons) {
    positrons.clear();
    Random random(seed, Purpose::Beam, {fill});
    const double omega = 2 * std::numbers::pi * kPrecessionMhz * (1 + beam.rPpm * 1e-6);
    const double ceiling = 2 * (1 + beam.cboAmplitude);
    const double candidates = beam.positronsPerFill * ceiling;
    for (double passed = random.exponential(); passed < candidates; passed += random.exponential()) {
        const double us = -beam.lifetimeUs * std::log1p(-passed / candidates);
        const double timeNs = (beam.injectionSample * wire::wfd5::kSampleNs) + (1000 * us);
        if (timeNs >= endNs) {
            break;
        }
        const double y = drawEnergyFraction(random);
        const double wiggle = 1 + (asymmetry(y) * std::cos((omega * us) + beam.phase));
        const double cbo = 1 + (beam.cboAmplitude * std::exp(-us / beam.cboLifetimeUs) *
                                std::cos((beam.cboRadPerUs * us) + beam.cboPhase));
        if (ceiling * random.uniform() < wiggle * cbo) {
            positrons.push_back({timeNs, y * kEndpointMev, random.uniform(), random.uniform()});
        }
    }
}

Positron drawTestBeamParticle(const BeamSettings& beam, std::uint64_t seed, std::uint64_t index,
                              double triggerNs) {
    constexpr double kSpotWidth = 0.04;
    constexpr double kTriggerClockNs = 2.5;
    Random random(seed, Purpose::FrontPanel, {index});
    const auto across = [&] { return std::clamp(0.5 + (kSpotWidth * random.normal()), 0.0, 1.0); };
    return {triggerNs + (kTriggerClockNs * random.uniform()), beam.testBeamMev, across(), across()};
}

}  // namespace beambench::emulator
