#pragma once

// Which products round their factors to FP16, and what that does to their results.

#include "engine/inference/program.hpp"

namespace beambench::inference {

/// Marks the products that can do with FP16. It runs the program on the sample's rows, or on random ones if it has
/// none, with FP16 and without. Throws InputError if the sample does not fit the inputs.
void chooseHalves(Program& program, std::span<const std::vector<double>> sample);

/// The power of two by which weights are divided before they are rounded, so that they use the range of FP16.
[[nodiscard]] float unitOf(std::span<const double> weights);

/// Writes out the roundings of the marked products, for a backend that has only FP32.
void emulateHalves(Program& program);

}  // namespace beambench::inference
