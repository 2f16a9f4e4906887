#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "boards/detector/sampling.hpp"

namespace beambench::emulator {

/// Pedestals and noise keep this many binary digits below one ADC count until the ADC rounds them.
inline constexpr int kFractionBits = 6;
inline constexpr double kMaxNoiseCounts = 48;

/// Gaussian noise, drawn once: a fill's 30 million samples are copied from it at random offsets.
class NoisePool {
public:
    /// The number of samples that are copied from one offset.
    static constexpr std::size_t kStretch = 4096;

    explicit NoisePool(std::uint64_t seed);

    /// kStretch values, at an offset chosen by `randomBits`.
    [[nodiscard]] std::span<const std::int16_t> stretch(std::uint64_t randomBits) const;

private:
    std::vector<std::int16_t> values_;
};

/// A channel's pedestal and noise, in ADC counts.
class Baseline {
public:
    Baseline(double pedestal, double noise, const Sampling& sampling);

    /// Writes samples that have no signal, rounded and clipped as the ADC does.
    void digitize(std::span<const std::int16_t> poolValues, std::int16_t* samples) const;
    /// One sample with `signal` counts added.
    [[nodiscard]] std::int16_t digitize(std::int16_t poolValue, double signal) const;

private:
    std::int16_t whole_;
    std::int16_t fraction_;  ///< includes the half count that turns a shift into rounding
    std::int16_t scale_;
    std::int16_t adcMin_;
    std::int16_t adcMax_;
};

}  // namespace beambench::emulator
