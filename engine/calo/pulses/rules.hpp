#pragma once

// What the pulse fit knows of a configuration, in the form that the CPU and the GPU share.

#include <cstdint>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::calo {

/// A template is tabulated at this many shifts within a sample, and at the whole sample.
inline constexpr std::uint32_t kPhases = 32;

/// A template in the table. Element k of row j is the shape k - before + j / kPhases samples after its peak.
struct Shape {
    std::uint32_t first = 0;
    std::uint32_t length = 0;  ///< the length of a row; 0 for a channel that is not fitted
    std::uint32_t before = 0;
    double width = 0;
    double tolerance = 0;
};

struct PulseRule {
    Shape shape;
    double threshold = 0;
    double islandThreshold = 0;
    std::int32_t sign = 1;  ///< the polarity: 1 or -1
};

struct PulsePlan {
    PulsePlan() = default;
    /// Throws InputError.
    explicit PulsePlan(const Config& config);

    std::vector<PulseRule> channels;
    std::vector<float> table;
    std::uint32_t maxPulses = 0;  ///< 0 if no channel is fitted
};

}  // namespace beambench::calo
