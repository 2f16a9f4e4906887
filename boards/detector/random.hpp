#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>
#include <utility>

namespace beambench::emulator {

/// What a stream of random numbers is for, so that no two uses of one seed share numbers.
enum class Purpose : std::uint8_t {
    Constants,
    NoisePool,
    NoiseOffsets,
    Beam,
    Light,
    FrontPanel,
    Faults,
    Clusters,
    Collisions,
    Fluctuations,
    Readings
};

/// SplitMix64, keyed by what it is drawn for, so that any fill can be made without those before it. The
/// distributions are our own because the standard library's differ from one implementation to the next.
class Random {
public:
    Random(std::uint64_t seed, Purpose purpose, std::initializer_list<std::uint64_t> keys = {}) : state_(seed) {
        state_ = bits() + static_cast<std::uint64_t>(purpose);
        for (const std::uint64_t key : keys) {
            state_ = bits() + key;
        }
        state_ = bits();
    }

    std::uint64_t bits() {
        std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
        mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
        return mixed ^ (mixed >> 31);
    }

    /// In (0, 1), both ends excluded.
    double uniform() { return (static_cast<double>(bits() >> 12) + 0.5) * 0x1p-52; }
    /// Two of 32 bits, for the price of one.
    std::pair<double, double> uniformPair() {
        const std::uint64_t both = bits();
        return {(static_cast<std::uint32_t>(both) + 0.5) * 0x1p-32,
                (static_cast<std::uint32_t>(both >> 32) + 0.5) * 0x1p-32};
    }
    /// The sum of four uniform numbers: a tenth of normal()'s cost, and nothing beyond 3.5.
    double roughNormal() {
        const std::uint64_t all = bits();
        const std::uint64_t pairs = (all & 0x0000FFFF0000FFFF) + (all >> 16 & 0x0000FFFF0000FFFF);
        return (static_cast<std::uint32_t>(pairs + (pairs >> 32)) - 131070.0) * (std::numbers::sqrt3 / 65536);
    }
    double exponential() { return -std::log(uniform()); }
    double normal() {
        const double radius = std::sqrt(2 * exponential());
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    std::uint64_t state_;
};

}  // namespace beambench::emulator
