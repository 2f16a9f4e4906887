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
    std::size_t pulses = 0;  ///< the number of pulses that agreed with the shape
};

/// Learns the shape of the highest pulse in each trace. The samples must be unclipped, with the pedestal
/// subtracted and the pulses positive. Traces that disagree with the rest, as with pile-up, are left out. Returns
/// nothing if too few remain.
[[nodiscard]] std::optional<LearntTemplate> learnTemplate(std::span<const std::vector<double>> traces,
                                                          double noise);

}  // namespace beambench::calo
