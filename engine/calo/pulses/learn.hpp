#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::calo {

inline constexpr std::size_t kFewestPulsesToLearn = 15;

struct LearntTemplate {
    PulseTemplate shape;
    std::size_t pulses = 0;  ///< those that agreed with it
};

/// Learns the shape of the highest pulse in each trace, whose unclipped samples are counted from the pedestal, the
/// way that pulses go. Traces that disagree with the rest, as with pile-up, are left out. Nothing for too few.
[[nodiscard]] std::optional<LearntTemplate> learnTemplate(std::span<const std::vector<double>> traces,
                                                          double noise);

}  // namespace beambench::calo
