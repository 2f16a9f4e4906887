#pragma once

// Checks that momenta form a physical event: each is on its mass shell, and their sum is conserved. This also
// finds particles in the wrong order, and momenta in a unit other than GeV.
//
// A momentum is anything with e, x, y and z, which may be SIMD lanes. An event is an array or a span of them.

#include <cstddef>

#include "engine/shared.hpp"

namespace beambench::amplitude {

/// The relative error that momenta may have. It is what printing them with seven digits can cause.
inline constexpr double kMomentumTolerance = 2e-6;

BEAMBENCH_FOLDED bool isTop(std::size_t particle) {
    return particle == 2 || particle == 3;
}

template <class P>
BEAMBENCH_FOLDED auto massSquaredOf(const P& p) {
    return (p.e * p.e) - (p.x * p.x) - (p.y * p.y) - (p.z * p.z);
}

/// The result is negative if the momentum is off shell.
template <class P>
BEAMBENCH_FOLDED auto shellMargin(const P& p, double massSquared) {
    const auto error = massSquaredOf(p) - massSquared;
    const auto allowed = kMomentumTolerance * p.e * p.e;
    return (allowed * allowed) - (error * error);
}

/// The sum of the squares of the four components of incoming minus outgoing momentum.
template <class Event>
BEAMBENCH_FOLDED auto imbalanceSquared(const Event& event) {
    auto left = event[0];
    left = {left.e + event[1].e, left.x + event[1].x, left.y + event[1].y, left.z + event[1].z};
    for (std::size_t i = 2; i < event.size(); ++i) {
        left = {left.e - event[i].e, left.x - event[i].x, left.y - event[i].y, left.z - event[i].z};
    }
    return (left.e * left.e) + (left.x * left.x) + (left.y * left.y) + (left.z * left.z);
}

/// The result is negative if the event is unbalanced.
template <class Event>
BEAMBENCH_FOLDED auto balanceMargin(const Event& event) {
    const auto allowed = kMomentumTolerance * (event[0].e + event[1].e);
    return (allowed * allowed) - imbalanceSquared(event);
}

/// This takes one event, and not SIMD lanes.
template <class Event>
BEAMBENCH_FOLDED bool hasPositiveEnergies(const Event& event) {
    bool positive = true;
    for (std::size_t i = 0; i < event.size(); ++i) {
        positive = positive && event[i].e > 0;
    }
    return positive;
}

/// Returns 0 for an event that is on shell and balanced, and more than 0 otherwise. kinematics.hpp explains Lanes.
template <class Lanes, class Event>
BEAMBENCH_FOLDED auto faultsOf(const Event& event, double topMassSquared) {
    auto faults = 1 - Lanes::sign(balanceMargin(event));
    for (std::size_t i = 0; i < event.size(); ++i) {
        faults += 1 - Lanes::sign(shellMargin(event[i], isTop(i) ? topMassSquared : 0));
    }
    return faults;
}

}  // namespace beambench::amplitude
