#include "bench/workloads/amplitude/on_shell.hpp"

#include <cmath>

#include "engine/amplitude/event_check.hpp"

namespace beambench::bench {
namespace {

/// a + factor b
amplitude::Momentum plusScaled(const amplitude::Momentum& a, double factor, const amplitude::Momentum& b) {
    return {a.e + (factor * b.e), a.x + (factor * b.x), a.y + (factor * b.y), a.z + (factor * b.z)};
}

bool isResonant(const amplitude::Momentum& top, double stated, double mass) {
    return std::abs(std::sqrt(massSquaredOf(top)) - stated) < 1e-3 * stated && std::abs(stated - mass) < mass / 5;
}

}  // namespace

bool putTopsOnShell(db::FileEvent& event, double mass) {
    amplitude::Momentum& top = event.momenta[2];
    amplitude::Momentum& antitop = event.momenta[3];
    if (!event.topMasses || (shellMargin(top, mass * mass) >= 0 && shellMargin(antitop, mass * mass) >= 0) ||
        !isResonant(top, (*event.topMasses)[0], mass) || !isResonant(antitop, (*event.topMasses)[1], mass)) {
        return false;
    }
    const amplitude::Momentum pair = plusScaled(top, 1, antitop);
    const double s = massSquaredOf(pair);
    // In the pair's rest frame this has no energy, and the top's three-momentum.
    const amplitude::Momentum apart =
        plusScaled(top, -(s + massSquaredOf(top) - massSquaredOf(antitop)) / (2 * s), pair);
    const double wanted = (s / 4) - (mass * mass);
    const double given = -massSquaredOf(apart);
    if (wanted <= 0 || given <= 0) {
        return false;
    }
    const amplitude::Momentum half = plusScaled({}, 0.5, pair);
    top = plusScaled(half, std::sqrt(wanted / given), apart);
    antitop = plusScaled(pair, -1, top);
    return true;
}

}  // namespace beambench::bench
