#pragma once

// The RAMBO generator (Kleiss, Stirling and Ellis). It draws isotropic massless momenta, transforms them to the
// wanted total, and then shrinks them to leave energy for the tops' mass.

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "beambench/amplitude.hpp"
#include "engine/amplitude/unrolled.hpp"

namespace beambench::amplitude {

/// SplitMix64, begun anew for each event so that any thread can make any event.
class EventRandom {
public:
    BEAMBENCH_SHARED EventRandom(std::uint64_t seed, std::uint64_t event) : state_(mix(mix(seed) ^ event)) {}

    /// A number between 0 and 1, both excluded.
    BEAMBENCH_SHARED double uniform() {
        state_ += 0x9E3779B97F4A7C15;
        return (static_cast<double>(mix(state_) >> 12) + 0.5) * 0x1p-52;
    }

private:
    BEAMBENCH_SHARED static std::uint64_t mix(std::uint64_t bits) {
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
        return bits ^ (bits >> 31);
    }

    std::uint64_t state_;
};

/// Massless momenta that add up to (sqrtS, 0, 0, 0), flat in phase space.
template <unsigned Count>
BEAMBENCH_SHARED std::array<Momentum, Count> drawMassless(EventRandom& random, double sqrtS) {
    std::array<Momentum, Count> all;
    Momentum sum;
    for (Momentum& p : all) {
        const double cosine = (2 * random.uniform()) - 1;
        const double azimuth = 2 * std::numbers::pi * random.uniform();
        const double energy = -std::log(random.uniform() * random.uniform());
        const double across = energy * std::sqrt((1 - cosine) * (1 + cosine));
        p = {energy, across * std::cos(azimuth), across * std::sin(azimuth), energy * cosine};
        sum = {sum.e + p.e, sum.x + p.x, sum.y + p.y, sum.z + p.z};
    }
    const double mass = std::sqrt((sum.e * sum.e) - (sum.x * sum.x) - (sum.y * sum.y) - (sum.z * sum.z));
    Momentum left;
    for (Momentum& p : all) {
        const double energy = ((sum.e * p.e) - (sum.x * p.x) - (sum.y * p.y) - (sum.z * p.z)) / mass;
        const double pull = (p.e + energy) / (sum.e + mass);
        const double scale = sqrtS / mass;
        p = {0, scale * (p.x - (pull * sum.x)), scale * (p.y - (pull * sum.y)), scale * (p.z - (pull * sum.z))};
        left = {0, left.x + p.x, left.y + p.y, left.z + p.z};
    }
    // After a large boost the momenta miss their total by more than a rounding error, so the first takes up the
    // rest.
    all[0] = {0, all[0].x - left.x, all[0].y - left.y, all[0].z - left.z};
    for (Momentum& p : all) {
        p.e = std::sqrt((p.x * p.x) + (p.y * p.y) + (p.z * p.z));
    }
    return all;
}

/// Gives the first two particles the top's mass. Returns the event's weight.
template <unsigned Count>
BEAMBENCH_SHARED double addMasses(std::array<Momentum, Count>& all, double sqrtS, double mass) {
    const auto energyAt = [&](unsigned i, double scale) {
        return i < 2 ? std::sqrt((mass * mass) + (scale * scale * all[i].e * all[i].e)) : scale * all[i].e;
    };
    // The total energy is convex in the scale, so Newton's method always converges.
    double scale = std::sqrt((sqrtS - (2 * mass)) * (sqrtS + (2 * mass))) / sqrtS;
    double slope = 0;
    for (int step = 0; step < 60; ++step) {
        double excess = -sqrtS;
        slope = 0;
        for (unsigned i = 0; i < Count; ++i) {
            excess += energyAt(i, scale);
            slope += scale * all[i].e * all[i].e / energyAt(i, scale);
        }
        if (std::fabs(excess) < 6e-16 * sqrtS) {
            break;
        }
        scale -= excess / slope;
    }
    // The massless volume, 1 / (8 pi) for two particles, and then the Jacobian of the scaling.
    double weight = sqrtS / (8 * std::numbers::pi * slope);
    for (unsigned i = 0; i < Count; ++i) {
        const double energy = energyAt(i, scale);
        weight *= scale * all[i].e / energy;
        if (i >= 2) {
            weight *= scale * scale * sqrtS * sqrtS / (16 * std::numbers::pi * std::numbers::pi * i * (i - 1));
        }
        all[i] = {energy, scale * all[i].x, scale * all[i].y, scale * all[i].z};
    }
    return weight;
}

/// Count is the number of outgoing particles. Returns the weight.
template <unsigned Count>
BEAMBENCH_SHARED double drawEvent(const Source& source, std::uint64_t number, Momentum* event) {
    EventRandom random(source.seed, number);
    const double sqrtS = source.sqrtS * std::pow(std::fmax(source.maxSqrtS / source.sqrtS, 1.0), random.uniform());
    const double boost = std::exp(source.maxRapidity * ((2 * random.uniform()) - 1));
    std::array<Momentum, Count> all = drawMassless<Count>(random, sqrtS);
    const double weight = addMasses<Count>(all, sqrtS, source.topMass);
    event[0] = {sqrtS * boost / 2, 0, 0, sqrtS * boost / 2};
    event[1] = {sqrtS / boost / 2, 0, 0, -sqrtS / boost / 2};
    for (unsigned i = 0; i < Count; ++i) {
        const Momentum& p = all[i];
        const double large = p.e + std::fabs(p.z);
        const double small = ((p.x * p.x) + (p.y * p.y) + (i < 2 ? source.topMass * source.topMass : 0)) / large;
        const double plus = (p.z > 0 ? large : small) * boost;
        const double minus = (p.z > 0 ? small : large) / boost;
        event[i + 2] = {(plus + minus) / 2, p.x, p.y, (plus - minus) / 2};
    }
    return weight;
}

/// Fills in the event at `index` of the arrays.
BEAMBENCH_SHARED void drawPoint(const Source& source, std::uint64_t first, const Points& points,
                                std::size_t index) {
    Momentum* event = points.momenta.data() + (index * particlesOf(source.process));
    const std::uint64_t number = first + index;
    double weight = 0;
    unrolled<kAllProcesses.size()>([&](auto process) {
        if (static_cast<unsigned>(source.process) == process) {
            weight = drawEvent<decltype(process)::value + 2>(source, number, event);
        }
    });
    points.alphaS.data()[index] = source.alphaS;
    if (!points.weights.empty()) {
        points.weights.data()[index] = weight;
    }
}

}  // namespace beambench::amplitude
