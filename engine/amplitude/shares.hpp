#pragma once

// How an event's |M|^2 is divided among helicities and colour flows. Both are numbered as in MadGraph.

#include <span>
#include <vector>

#include "beambench/amplitude.hpp"

namespace beambench::amplitude {

/// Each list adds up to 1.
struct Shares {
    /// The share of each combination of helicities, summed over all colours.
    std::vector<double> helicities;
    /// The share of each flow in the sum of the flows' squared amplitudes, summed over all helicities. The flows
    /// are the orders of the gluons from the top to the antitop, sorted as in a dictionary.
    std::vector<double> colourFlows;
};

/// The helicity, 1 or -1, that a particle has in a combination.
[[nodiscard]] constexpr int helicityOf(Process process, std::size_t combination, std::size_t particle) {
    const bool isSet = (combination >> (particlesOf(process) - 1 - particle) & 1U) != 0;
    const bool isAntitop = particle == 3;
    return isSet != isAntitop ? 1 : -1;
}

/// Computes them in f64, without SIMD. The lists are empty for an event that is not physical or is on a pole.
[[nodiscard]] Shares sharesOf(const Config& config, std::span<const Momentum> event);

/// The index that a random number between 0 and 1 picks, if each index has its share of that range.
[[nodiscard]] std::size_t pick(std::span<const double> shares, double random);

}  // namespace beambench::amplitude
