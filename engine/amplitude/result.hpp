#pragma once

// Turns the recursion's sum into an event's result, and decides whether f32 is accurate enough for it.

#include <cmath>
#include <numbers>

#include "beambench/amplitude.hpp"
#include "engine/amplitude/event_check.hpp"
#include "engine/amplitude/kinematics.hpp"

namespace beambench::amplitude {

constexpr unsigned gluonsOf(Process process) {
    return static_cast<unsigned>(particlesOf(process)) - 2;
}

/// The number to divide the sum by: the initial helicities and colours, times the orders of identical final
/// gluons.
constexpr double divisorOf(Process process) {
    double divisor = 256;
    for (unsigned outgoing = 2; outgoing + 2 <= gluonsOf(process); ++outgoing) {
        divisor *= outgoing;
    }
    return divisor;
}

inline Model modelOf(const Config& config) {
    const double gluons = gluonsOf(config.process);
    return {1 / config.topMass, config.topWidth / config.topMass,
            std::pow(4 * std::numbers::pi / 6, gluons) * std::pow(config.topMass, 4 - (2 * gluons)) /
                divisorOf(config.process),
            config.topMass * config.topMass};
}

template <std::size_t Particles>
std::array<Cartesian<double>, Particles> cartesian(std::span<const Momentum> event) {
    std::array<Cartesian<double>, Particles> own{};
    unrolled<Particles>([&](unsigned p) { own[p] = {event[p].e, event[p].x, event[p].y, event[p].z}; });
    return own;
}

/// An event whose Kinematics::condition is above this is computed in f64.
inline constexpr float kMaxCondition = 1000;

/// Above this condition, which is an angle of 1e-12, f64 cannot tell two particles from collinear ones.
inline constexpr double kConditionOfPole = 1e24;

/// Whether an f32 result can be trusted. It cannot near the ends of f32's range either, where a part of the sum
/// may have been lost.
BEAMBENCH_SHARED bool isStable(float sum, float condition) {
    return condition > 0 && condition < kMaxCondition && sum > 1e-15F && sum < 1e25F;
}

/// The result is NaN unless the momenta are physical, alpha_s is not negative, and the event is on no pole.
template <unsigned Gluons>
BEAMBENCH_SHARED double resultOf(double sum, double condition, bool physical, double alphaS, const Model& model) {
    double result = sum * model.factor;
    for (unsigned gluon = 0; gluon < Gluons; ++gluon) {
        result *= alphaS;
    }
    return physical && alphaS >= 0 && condition < kConditionOfPole && result < HUGE_VAL ? result : NAN;
}

}  // namespace beambench::amplitude
