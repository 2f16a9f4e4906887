#pragma once

// The loops that touch every sample, compiled for each instruction set and chosen at run time.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace beambench::calo::cpu {

/// Samples [begin, end) of a Pass.
struct Stretch {
    std::uint32_t begin;
    std::uint32_t end;
};

/// The arguments for scanning a part of one channel once.
struct Pass {
    std::span<const std::int16_t> samples;
    std::uint32_t decimation;
    std::int32_t* histogram;  ///< the channel's own bins, to which each group of samples is added
    std::int32_t* shared;     ///< the same for the bins that all channels share
    std::int16_t quietMin;    ///< a sample outside [quietMin, quietMax] needs a closer look
    std::int16_t quietMax;
    /// Receives the stretches that need a closer look; it needs room for maxAlerts(samples.size()).
    Stretch* alerts;
};

constexpr std::size_t maxAlerts(std::size_t samples) {
    return (samples / 8) + 2;
}

/// Returns the number of alerts. Together they cover every sample that is not quiet, and some that are.
std::size_t scan(const Pass& pass);

/// sums[i] += samples[i]
void addSamples(std::span<const std::int16_t> samples, std::int32_t* sums);

/// Only loads every byte, which is the least that any engine must do. The result keeps the compiler from dropping
/// the loads.
std::uint64_t readOnly(std::span<const std::byte> bytes);

/// The instruction set in use, such as "AVX2".
std::string instructionSet();

}  // namespace beambench::calo::cpu
