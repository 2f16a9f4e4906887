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
    double least = 0;  ///< of an integer
    double most = 0;

    [[nodiscard]] bool isInteger() const { return kind >= NumberType::Integer; }
    /// Whether its arithmetic is not that of FP32.
    [[nodiscard]] bool isForeign() const { return isInteger() || name == "DOUBLE"; }
};

/// From ONNX's code for it. Throws InputError for one that is not supported.
[[nodiscard]] ElementType elementTypeOf(std::int64_t code);
inline constexpr ElementType kInt64{"INT64", NumberType::Integer, -0x1p63, 0x1p63};

struct Constant {
    Shape shape;
    std::vector<double> values;
    ElementType type;
};

struct Attribute {
    std::optional<std::vector<double>> numbers;
    std::optional<std::string> text;
    std::optional<Constant> tensor;
};

struct Node {
    std::string label;  ///< such as "node 'fc1' (Gemm)"
    std::string op;
    std::vector<std::string> inputs;  ///< an optional one that is left out has no name
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes;
};

struct GraphInput {
    std::string name;
    std::optional<std::vector<std::optional<std::size_t>>> axes;  ///< nothing where the model leaves them free
    ElementType type;
};

struct Graph {
    std::int64_t opset = 1;
    std::vector<GraphInput> inputs;  ///< without those that are weights
    std::vector<std::string> outputs;
    std::map<std::string, Constant> constants;
    std::vector<Node> nodes;
};

/// Throws InputError, also for an operator that is not supported.
[[nodiscard]] Graph parseGraph(std::string_view onnx);

/// For inputs of those shapes. The ports have the whole tensors' shapes. Throws InputError.
[[nodiscard]] Program lower(const Graph& graph, const std::vector<Shape>& inputs);

/// In the order of the alphabet.
[[nodiscard]] std::vector<std::string_view> operatorNames();

}  // namespace beambench::inference
