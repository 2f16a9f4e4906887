#pragma once

// The operators, in families. Each is described once, as operations that all backends can run.

#include "engine/inference/onnx/site.hpp"

namespace beambench::inference {

/// What an operator does with integers and doubles. That decides whether it needs more than FP32.
enum class Flow : std::uint8_t {
    Computes,    ///< does arithmetic in the type of its first input
    MovesFirst,  ///< gives numbers of its first input as they are
    Reads,       ///< moves or compares the numbers of all its inputs
    Casts,
};

struct Operator {
    std::string_view name;
    Values (*lower)(const Site&);
    std::size_t mostInputs = 1;
    Flow flow = Flow::Computes;
};

using Operators = std::vector<Operator>;

[[nodiscard]] Operators elementwiseOperators();
[[nodiscard]] Operators shapeOperators();
[[nodiscard]] Operators pieceOperators();
[[nodiscard]] Operators reductionOperators();
[[nodiscard]] Operators layerOperators();
[[nodiscard]] Operators windowOperators();
[[nodiscard]] Operators recurrentOperators();
[[nodiscard]] Operators resizeOperators();
[[nodiscard]] Operators indexOperators();
[[nodiscard]] Operators quantisedOperators();
[[nodiscard]] Operators classicalOperators();

}  // namespace beambench::inference
