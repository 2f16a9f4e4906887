#pragma once

// Quantised layers as products of small integers, which the tensor cores add up exactly.

#include "engine/inference/program.hpp"

namespace beambench::inference {

/// Finds the products whose inputs and weights are all small multiples of a unit. It lets each multiply those
/// integers, marks it for FP16 or for bytes, and applies the units to its results.
void multiplyLevels(Program& program);

}  // namespace beambench::inference
