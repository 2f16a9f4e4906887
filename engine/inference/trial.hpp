#pragma once

// Runs a program on a few rows while it is loaded, to learn what its structure does not tell.

#include "engine/inference/program.hpp"

namespace beambench::inference {

/// The rows of each input, or of each output.
using Columns = std::vector<std::vector<double>>;

/// Numbers from -2 to 2 for each input, the same on every machine.
[[nodiscard]] Columns randomRows(const std::vector<Port>& inputs, std::size_t rows);

/// Uses the CPU.
[[nodiscard]] Columns resultsOf(Program program, const Columns& inputs, std::size_t rows);

/// The largest size among the finite numbers.
[[nodiscard]] double largestOf(std::span<const double> numbers);
/// The largest finite difference, relative to the scale of its output.
[[nodiscard]] double differenceOf(Columns found, const Columns& expected);

}  // namespace beambench::inference
