#include "boards/detector/beam.hpp"

#include <algorithm>

#include "boards/detector/random.hpp"

namespace beambench::emulator {
namespace {

/// The decay spectrum in the laboratory, in y = E / 3.1 GeV, is N(y) (1 + A(y) spin), with
///     N = (y - 1)(4y^2 - 5y - 5),   A = (-8y^2 + y + 1) / (4y^2 - 5y - 5).
/// It is largest at y = 0, and its integral does not depend on the spin.
double drawEnergyFraction(double spin, Random& random) {
    for (;;) {
        const auto [y, height] = random.uniformPair();
        if ((5 - spin) * height < (y - 1) * (4 * y * y - 5 * y - 5 + spin * (-8 * y * y + y + 1))) {
            return y;
        }
    }
}

}  // namespace

// Candidates are drawn as a Poisson process at the highest rate that the CBO can reach, and each is kept with the
// probability that the CBO gives at its time. Single precision is used for speed where it only blurs a random
// number.
void drawFill(const BeamSettings& beam, double sampleNs, std::uint64_t seed, std::uint64_t fill, double endNs,
              std::vector<Positron>& positrons) {
    positrons.clear();
    Random random(seed, Purpose::Beam, {fill});
    const double omega = 2 * std::numbers::pi * kPrecessionMhz * (1 + beam.rPpm * 1e-6);
    const double ceiling = 1 + beam.cboAmplitude;
    const double candidates = beam.positronsPerFill * ceiling;
    const auto cbo = [&](double us) {
        return 1 + (beam.cboAmplitude * std::exp(-us / beam.cboLifetimeUs) *
                    std::cos((beam.cboRadPerUs * us) + beam.cboPhase));
    };
    for (double left = candidates;;) {
        const auto [gap, luck] = random.uniformPair();
        left += std::log(static_cast<float>(gap));
        const double us = left > 0 ? -beam.lifetimeUs * std::log(left / candidates) : HUGE_VAL;
        const double timeNs = (beam.injectionSample * sampleNs) + (1000 * us);
        if (timeNs >= endNs) {
            return;
        }
        if (ceiling * luck < 1 - beam.cboAmplitude || ceiling * luck < cbo(us)) {
            const double y = drawEnergyFraction(std::cos(static_cast<float>((omega * us) + beam.phase)), random);
            const auto [across, up] = random.uniformPair();
            positrons.push_back({timeNs, y * kEndpointMev, across, up});
        }
    }
}

}  // namespace beambench::emulator
