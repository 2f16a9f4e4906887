#pragma once

#include <array>

#include "drivers/wire/vck190.hpp"

namespace beambench::vck190 {

/// Each stage's cycles for a point, as the authors of arXiv:2605.02481 profiled their own kernels in AMD's
/// simulator. The figures are from their source repository, and give a rate 12 % above the paper's.
inline constexpr std::array<double, kStages> kPublishedCycles{55024, 23757, 36423, 46277, 89459};

}  // namespace beambench::vck190
