#pragma once

#include <cmath>
#include <numbers>
#include <vector>

#include "beambench/amplitude.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::test {

using amplitude::Momentum;

struct Collisions {
    amplitude::Process process = amplitude::Process::GgTtg;
    std::vector<Momentum> momenta;
    std::vector<double> alphaS;
    std::vector<double> weights;

    void add(const std::vector<Momentum>& event, double coupling) {
        momenta.insert(momenta.end(), event.begin(), event.end());
        alphaS.push_back(coupling);
    }

    template <class Map>
    [[nodiscard]] Collisions mapped(const Map& map) const {
        Collisions other = *this;
        for (Momentum& p : other.momenta) {
            p = map(p);
        }
        return other;
    }
};

inline Collisions draw(const amplitude::Source& source, std::size_t count, std::uint64_t first = 0) {
    Collisions events{source.process, std::vector<Momentum>(count * particlesOf(source.process)),
                      std::vector<double>(count), std::vector<double>(count)};
    generate(source, first, {events.momenta, events.alphaS, events.weights});
    return events;
}

struct Evaluated {
    std::vector<double> me2;
    amplitude::Tally tally;
};

inline Evaluated evaluate(const Collisions& events, amplitude::Config config, Backend backend) {
    config.process = events.process;
    Evaluated result{std::vector<double>(events.alphaS.size(), -1)};
    result.tally = makeEngine(config, backend)->evaluate({events.momenta, events.alphaS}, result.me2);
    return result;
}

/// Infinite for a NaN, or if there is nothing to compare.
inline double worstError(std::span<const double> values, std::span<const double> expected) {
    double worst = values.empty() || values.size() != expected.size() ? HUGE_VAL : 0;
    for (std::size_t i = 0; i < values.size() && std::isfinite(worst); ++i) {
        const double error = std::abs((values[i] / expected[i]) - 1);
        worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
    }
    return worst;
}

/// About y, then about z.
inline Momentum rotated(const Momentum& p, double polar, double azimuth) {
    const double x = (p.x * std::cos(polar)) + (p.z * std::sin(polar));
    return {p.e, (x * std::cos(azimuth)) - (p.y * std::sin(azimuth)),
            (x * std::sin(azimuth)) + (p.y * std::cos(azimuth)),
            (p.z * std::cos(polar)) - (p.x * std::sin(polar))};
}

inline Momentum boosted(const Momentum& p, double rapidity) {
    return {(p.e * std::cosh(rapidity)) + (p.z * std::sinh(rapidity)), p.x, p.y,
            (p.z * std::cosh(rapidity)) + (p.e * std::sinh(rapidity))};
}

/// A whole event around the given outgoing gluons.
inline std::vector<Momentum> withGluons(const std::vector<Momentum>& gluons) {
    std::vector<Momentum> event{{}, {}, {0, 120, -260, 310}, {0, -120, 260, -95}};
    event.insert(event.end(), gluons.begin(), gluons.end());
    for (const Momentum& k : gluons) {
        event[3].x -= k.x;
        event[3].y -= k.y;
    }
    for (std::size_t i = 2; i < event.size(); ++i) {
        Momentum& p = event[i];
        p.e = std::hypot(std::hypot(p.x, p.y, p.z), i < 4 ? 173 : 0);
        event[0].e = event[0].z += (p.e + p.z) / 2;
        event[1].z = -(event[1].e += (p.e - p.z) / 2);
    }
    return event;
}

}  // namespace beambench::test
