#pragma once

// From a lane's sum to an event's result, and whether f32 can be trusted with it.

#include <cmath>
#include <numbers>

#include "beambench/amplitude.hpp"
#include "engine/amplitude/event_check.hpp"
#include "engine/amplitude/kinematics.hpp"

namespace beambench::amplitude {

constexpr unsigned gluonsOf(Process process) {
    return static_cast<unsigned>(particlesOf(process)) - 2;
}

/// The initial helicities and colours, and the orders of identical final gluons.
constexpr double divisorOf(Process process) {
    return process == Process::GgTtgg ? 512 : 256;
}

inline Model modelOf(const Config& config) {
    const double gluons = gluonsOf(config.process);
    return {1 / config.topMass, config.topWidth / config.topMass,
            std::pow(4 * std::numbers::pi / 6, gluons) * std::pow(config.topMass, 4 - (2 * gluons)) /
                divisorOf(config.process),
            config.topMass * config.topMass};
}

/// Beyond this Kinematics::condition, f64 takes over.
inline constexpr float kMaxCondition = 1000;

/// Beyond this, at an angle of 1e-12, f64 cannot tell two particles from collinear ones.
inline constexpr double kConditionOfPole = 1e24;

/// Also false near the ends of f32's range, where a part of the sum may have been lost.
BEAMBENCH_SHARED bool isStable(float sum, float condition) {
    return condition > 0 && condition < kMaxCondition && sum > 1e-15F && sum < 1e25F;
}

/// NaN unless faultsOf() gave 0, the energies are positive, alpha_s is not negative, and the event is on no pole.
template <unsigned Gluons>
BEAMBENCH_SHARED double resultOf(double sum, double condition, double faults, const Momentum* event, double alphaS,
                                 const Model& model) {
    double result = sum * model.factor;
    bool physical = faults == 0 && alphaS >= 0 && event[2].e > 0 && event[3].e > 0;
    for (unsigned gluon = 0; gluon < Gluons; ++gluon) {
        result *= alphaS;
        physical = physical && event[gluon < 2 ? gluon : gluon + 2].e > 0;
    }
    return physical && condition < kConditionOfPole && result < HUGE_VAL ? result : NAN;
}

}  // namespace beambench::amplitude
