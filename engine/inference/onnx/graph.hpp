#pragma once

// An ONNX file's graph, as plain values.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/inference/program.hpp"

namespace beambench::inference {

enum class NumberType : std::uint8_t { Real, Half, Integer, Boolean };

/// One of ONNX's types of number.
struct ElementType {
    std::string_view name = "FLOAT";
    NumberType kind = NumberType::Real;
    double least = 0;  ///< the smallest value of an integer type
    double most = 0;

    [[nodiscard]] bool isInteger() const { return kind >= NumberType::Integer; }
    /// Whether its arithmetic is not that of FP32.
    [[nodiscard]] bool isForeign() const { return isInteger() || name == "DOUBLE"; }
    /// Whether it has values that FP32 does not hold.
    [[nodiscard]] bool isWide() const { return most > kExactInFloat || name == "DOUBLE"; }
};

/// Looks a type up by its ONNX code. Throws InputError for one that is not supported.
[[nodiscard]] ElementType elementTypeOf(std::int64_t code);
inline constexpr ElementType kInt64{"INT64", NumberType::Integer, -0x1p63, 0x1p63};
inline constexpr ElementType kBool{"BOOL", NumberType::Boolean, 0, 1};

/// Whether rounding to FP32 would change a number.
[[nodiscard]] bool changesInFloat(double value);

struct Constant {
    Shape shape;
    std::vector<double> values;
    ElementType type;
};

struct Attribute {
    std::optional<std::vector<double>> numbers;
    std::optional<std::string> text;
    std::optional<Constant> tensor;
    std::optional<std::vector<std::string>> texts;
};

struct Graph;

struct Node {
    std::string label;  ///< such as "node 'fc1' (Gemm)"
    std::string op;     ///< with its domain if that is not the standard one, such as "ai.onnx.ml.Scaler"
    std::vector<std::string> inputs;  ///< an optional input that is left out has an empty name
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes;
    std::map<std::string, std::shared_ptr<const Graph>> bodies;  ///< the branches of an If, or the body of a Loop
};

struct GraphInput {
    std::string name;
    /// The size of each axis; empty where the model leaves it free.
    std::optional<std::vector<std::optional<std::size_t>>> axes;
    ElementType type;
};

struct Graph {
    std::int64_t opset = 1;
    std::vector<GraphInput> inputs;  ///< without the inputs that are weights
    std::vector<std::string> outputs;
    std::map<std::string, Constant> constants;
    std::vector<Node> nodes;
};

/// Throws InputError, which names all the operators and types that are not supported, if there are any.
[[nodiscard]] Graph parseGraph(std::string_view onnx);

/// What a file says of itself, whether or not it can be run.
struct Survey {
    struct Port {
        std::string name;
        std::string type;
        std::string shape;  ///< such as "[batch, 4]"; a free axis without a name is "?"
    };

    std::string producer;
    std::int64_t opset = 0;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::map<std::string, std::size_t> operators;  ///< how many nodes have each
    std::size_t weights = 0;
};

/// Throws InputError only if it is no ONNX model.
[[nodiscard]] Survey surveyOf(std::string_view onnx);

/// Turns a graph into a program, for inputs of those shapes. The ports have the shapes of the whole tensors.
/// Throws InputError.
[[nodiscard]] Program lower(const Graph& graph, const std::vector<Shape>& inputs);

/// The supported operators, sorted, and named as in Node::op.
[[nodiscard]] std::vector<std::string_view> operatorNames();

}  // namespace beambench::inference
