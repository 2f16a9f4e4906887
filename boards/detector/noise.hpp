#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace beambench::emulator {

/// Pedestals and signals are kept in these fractions of a count until the ADC rounds them.
inline constexpr int kFractionBits = 6;
inline constexpr double kMaxNoiseCounts = 48;

/// Gaussian noise, drawn once: a fill's 30 million samples are copied from it at random offsets.
class NoisePool {
public:
    /// The longest stretch that one offset serves.
    static constexpr std::size_t kStretch = 4096;

    explicit NoisePool(std::uint64_t seed);

    /// kStretch values, at an offset chosen by `randomBits`.
    [[nodiscard]] std::span<const std::int16_t> stretch(std::uint64_t randomBits) const;

private:
    std::vector<std::int16_t> values_;
};

/// A channel with no signal.
class Baseline {
public:
    Baseline(double pedestal, double noise);

    /// Rounds and clips as the ADC does.
    void digitize(std::span<const std::int16_t> poolValues, std::int16_t* samples) const;
    /// The same for one sample with a signal on it.
    [[nodiscard]] std::int16_t digitize(std::int16_t poolValue, double signal) const;

private:
    std::int16_t whole_;
    std::int16_t fraction_;  ///< includes the half count that turns a shift into rounding
    std::int16_t scale_;
};

}  // namespace beambench::emulator
