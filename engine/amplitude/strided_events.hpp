#pragma once

#include <cstddef>

#include "engine/shared.hpp"

namespace beambench::amplitude {

/// Events whose numbers may be stored in any order, such as component by component.
struct StridedEvents {
    const double* momenta = nullptr;
    /// How many numbers lie from one event, one particle and one of (E, px, py, pz) to the next.
    std::size_t eventStep = 0;
    std::size_t particleStep = 0;
    std::size_t componentStep = 0;
    const double* alphaS = nullptr;  ///< one for each event, or null if all have `commonAlphaS`
    double commonAlphaS = 0;

    template <class P>
    [[nodiscard]] BEAMBENCH_FOLDED P momentum(std::size_t event, std::size_t particle) const {
        const double* p = momenta + (event * eventStep) + (particle * particleStep);
        return {p[0], p[componentStep], p[2 * componentStep], p[3 * componentStep]};
    }

    [[nodiscard]] BEAMBENCH_FOLDED double coupling(std::size_t event) const {
        return alphaS != nullptr ? alphaS[event] : commonAlphaS;
    }

    /// The events from `first` on.
    [[nodiscard]] StridedEvents from(std::size_t first) const {
        StridedEvents rest = *this;
        rest.momenta += first * eventStep;
        rest.alphaS += alphaS != nullptr ? first : 0;
        return rest;
    }
};

}  // namespace beambench::amplitude
