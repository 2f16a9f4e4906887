#pragma once

// A program as the tuned backends run it: its dense layers, with the functions around them, joined into chains.

#include <functional>
#include <variant>

#include "engine/inference/program.hpp"

namespace beambench::inference {

/// A function of each number in a row.
struct Step {
    Function function = Function::Copy;
    float alpha = 0;
    std::vector<float> operand;  ///< the second argument for each column, if the function takes two
    bool reversed = false;       ///< the operand comes first
};

struct Layer {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    std::vector<float> weights;  ///< [input][output]
    std::vector<float> bias;
    std::vector<Step> after;
    /// If set, the inputs are rounded to FP16, and each weight is an FP16 number times `unit`, a power of two.
    bool half = false;
    float unit = 1;
};

struct Chain {
    std::size_t from = 0;  ///< this and the next are indices of tensors
    std::size_t to = 0;
    std::size_t rows = 1;  ///< the rows in one item
    std::vector<Step> before;
    std::vector<Layer> layers;
};

using Pass = std::variant<Operation, Chain>;

struct Plan {
    std::vector<Tensor> tensors;  ///< constants that only chains use have no values
    std::vector<Pass> passes;
    std::size_t scratch = 0;  ///< the floats of scratch memory for each item
};

/// Whether a backend can run a chain with that layer added.
using Joins = std::function<bool(const Chain&, const Layer&)>;

/// If `joins` is empty, the plan has no chains. Throws InputError.
[[nodiscard]] Plan makePlan(const Program& program, Precision precision, const Joins& joins);

}  // namespace beambench::inference
