#include "boards/detector/sipm.hpp"

#include <algorithm>
#include <cmath>

#include "boards/detector/random.hpp"

namespace beambench::emulator {
namespace {

constexpr double kCellSpread = 0.04;  ///< how much the cells' heights differ, as a share of their mean
constexpr double kAfterpulseNs = 30;  ///< the mean delay of an afterpulse
constexpr double kRecoveryNs = 15;    ///< the time constant with which a fired cell charges up again
/// From 1 on, the cells would fire each other for ever.
constexpr double kMostCrosstalk = 0.9;

std::uint32_t drawPoisson(double mean, Random& random) {
    std::uint32_t count = 0;
    for (double left = mean - random.exponential(); left > 0; ++count) {
        left -= random.exponential();
    }
    return count;
}

}  // namespace

Sipm Sipm::atOverVoltage(double factor) const {
    return {cellHeight, darkKhz * factor, std::min(crosstalk * factor, kMostCrosstalk), afterpulse * factor};
}

void Sipm::fire(double timeNs, std::uint32_t cells, Random& random, std::vector<Pulse>& pulses) const {
    for (std::uint32_t cell = 0; cell < cells; ++cell) {
        cells += drawPoisson(crosstalk, random);
        if (random.uniform() < afterpulse) {
            const double laterNs = kAfterpulseNs * random.exponential();
            pulses.push_back({timeNs + laterNs, -cellHeight * std::expm1(-laterNs / kRecoveryNs)});
        }
    }
    if (cells > 0) {
        pulses.push_back({timeNs, cellHeight * (cells + (kCellSpread * std::sqrt(cells) * random.normal()))});
    }
}

void Sipm::addFlash(double timeNs, double photoelectrons, Random& random, std::vector<Pulse>& pulses) const {
    fire(timeNs, drawPoisson(photoelectrons, random), random, pulses);
}

void Sipm::addDarkCounts(double lengthNs, Random& random, std::vector<Pulse>& pulses) const {
    for (double ns = 0; darkKhz > 0;) {
        ns += 1e6 * random.exponential() / darkKhz;
        if (ns > lengthNs) {
            return;
        }
        fire(ns, 1, random, pulses);
    }
}

}  // namespace beambench::emulator
