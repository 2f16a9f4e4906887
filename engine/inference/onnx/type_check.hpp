#pragma once

#include "engine/inference/onnx/site.hpp"

namespace beambench::inference {

/// The backends hold every number in FP32. This follows the tensors' types through a graph, and throws InputError
/// where that would change what the model computes. Doubles and integers may be moved about and cast to FLOAT, and
/// constants may be of any type, since they are folded in FP64.
class TypeCheck {
public:
    explicit TypeCheck(const Graph& graph);

    /// Call this for each node in turn, once it is lowered.
    void add(const Node& node, const Site& site, const Value& result);
    /// Call this for each output of the graph.
    void requireExact(const std::string& output) const;

private:
    struct Held {
        ElementType type;
        bool rounded = false;  ///< FP32 may not hold its values
    };

    [[nodiscard]] ElementType typeOfResult(const Node& node, const Site& site) const;

    std::map<std::string, Held> tensors_;
};

}  // namespace beambench::inference
