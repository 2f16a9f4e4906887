#pragma once

// A program as the tuned backends run it: its dense layers, with the functions around them, joined into chains.

#include <functional>
#include <variant>

#include "engine/inference/program.hpp"

namespace beambench::inference {

/// A function of each number in a row. Of a list of steps, value 0 is what goes in, and value i + 1 is the result
/// of step i. The last value comes out.
struct Step {
    static constexpr std::size_t kOperand = SIZE_MAX;

    Function function = Function::Copy;
    float alpha = 0;
    std::array<std::size_t, 2> arguments{};  ///< each is the number of a value, or kOperand
    std::vector<float> operand;              ///< a constant for each column, if an argument asks for one
};

using Steps = std::vector<Step>;

/// A GPU's code has a copy of the steps for each number that a thread holds, so their number is limited.
inline constexpr std::size_t kMostSteps = 20;

struct Layer {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    std::vector<float> weights;  ///< [input][output]
    std::vector<float> bias;
    Steps after;
    /// If set, the inputs are rounded to FP16, and so are the weights, once they are divided by `unit`.
    bool half = false;
    float unit = 1;
    Bytes bytes = Bytes::None;
};

/// Where a layer finds its numbers in an item. Step 0 of a loop is in the result, and step 1 in the source.
struct Places {
    std::vector<Loop> rows;
    std::vector<Loop> inputs;
    std::vector<Loop> outputs;
};

struct Chain {
    std::size_t from = 0;  ///< this and the next are indices of tensors
    std::size_t to = 0;
    std::size_t rows = 1;  ///< the rows in one item
    Steps before;
    std::vector<Layer> layers;
    /// Set if the rows are not simply one after another, as in a convolution. The chain then has one layer.
    std::optional<Places> scattered;
};

using Pass = std::variant<Operation, Chain>;

/// The tensors that a pass uses, with its result first.
[[nodiscard]] std::vector<std::size_t> tensorsOf(const Pass& pass);

struct Plan {
    std::vector<Tensor> tensors;  ///< constants that only chains use have no values
    std::vector<Pass> passes;
};

/// What a backend can run as a chain.
struct Abilities {
    /// Whether a chain may have that layer added. If this is empty, the plan has no chains.
    std::function<bool(const Chain&, const Layer&)> joins;
    bool scattered = false;
};

[[nodiscard]] Plan makePlan(const Program& program, const Abilities& abilities);

}  // namespace beambench::inference
