#pragma once

#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {

/// The backends hold every number in FP32. This follows the tensors through a graph, and throws InputError where
/// that would change what the model computes. Doubles and integers may be moved about, and cast to FLOAT. Integers
/// may also be compared and serve as indices. Constants may be of any type, since they are folded in FP64.
class TypeCheck {
public:
    explicit TypeCheck(const Graph& graph);

    /// Call this for each output of each node in turn, once it is lowered.
    void add(const Node& node, const Site& site, Flow flow, const std::string& name, const Value& result);
    /// Call this for each output of the graph.
    void requireExact(const std::string& output) const;

private:
    struct Held {
        ElementType type;
        bool rounded = false;  ///< FP32 may not hold its values
        double reach = 0;      ///< no value is larger in size, if they are integers
    };

    [[nodiscard]] static Held constantOf(const ElementType& type, std::span<const double> values);
    [[nodiscard]] static Held castOf(const Held& from, const ElementType& type);
    static void requireReadable(std::span<const Held> inputs);

    std::map<std::string, Held> tensors_;
};

}  // namespace beambench::inference
