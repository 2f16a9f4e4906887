// Turns a graph into a program, node by node.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

const std::map<std::string_view, Operator>& allOperators() {
    static const auto all = [] {
        std::map<std::string_view, Operator> byName;
        for (const Operators& family :
             {elementwiseOperators(), shapeOperators(), pieceOperators(), reductionOperators(), layerOperators(),
              windowOperators(), recurrentOperators(), classicalOperators()}) {
            for (const Operator& own : family) {
                byName.emplace(own.name, own);
            }
        }
        return byName;
    }();
    return all;
}

using Scope = std::map<std::string, Value>;

/// Whether a node's results need doubles. Integers are held in doubles too, which is exact up to 2^53.
bool needsDoubles(const Site& site, Flow flow) {
    for (std::size_t i = 0; i < (flow == Flow::MovesFirst ? 1 : site.inputs()); ++i) {
        if (site.hasInput(i) && site.build().needsDoubles(site.input(i))) {
            return true;
        }
    }
    return flow == Flow::Computes && site.hasInput(0) && site.input(0).type.isForeign();
}

/// Whether a node's integers may have left the range of their type.
bool mayWrap(const Site& site, Flow flow, const Value& result) {
    const ElementType& to = result.type;
    // Constants of 64 bits stay as they are: exporters write the largest one for "up to the end".
    if (to.kind != NumberType::Integer || !site.hasInput(0) || !site.input(0).type.isInteger() ||
        (site.build().isConstant(result) && to.most > UINT32_MAX)) {
        return false;
    }
    const ElementType& from = site.input(0).type;
    return flow == Flow::Computes || (flow == Flow::Casts && (from.least < to.least || from.most > to.most));
}

/// Makes a node's result a value of its type.
Value finished(const Site& site, Flow flow, const Value& made) {
    Builder& builder = site.build();
    Value result = made.type.name.empty() ? made.typed(site.input(0).type) : made;
    const ElementType type = result.type;
    if (mayWrap(site, flow, result)) {
        const auto bits = static_cast<float>(std::round(std::log2(type.most - type.least)));
        builder.useDoubles(true);
        result = builder.map(Function::Wrap, result, type.least < 0 ? -bits : bits).typed(type);
    }
    if (!type.isWide() && builder.needsDoubles(result)) {
        builder.useDoubles(false);
        result = builder.map(Function::Copy, result).typed(type);
    }
    if (flow == Flow::Computes && !type.isForeign()) {
        builder.round(result);
    }
    return result;
}

void lowerNode(const Node& node, std::int64_t opset, Builder& builder, Scope& scope) {
    const Operator& own = allOperators().at(node.op);
    if (node.inputs.size() > own.mostInputs) {
        throw InputError(
            fmt::format("it has {} inputs, and takes at most {}", node.inputs.size(), own.mostInputs));
    }
    std::vector<std::optional<Value>> inputs;
    for (const std::string& name : node.inputs) {
        if (!name.empty() && !scope.contains(name)) {
            throw InputError(fmt::format("nothing before it makes its input '{}'", name));
        }
        inputs.push_back(name.empty() ? std::nullopt : std::optional(scope.at(name)));
    }
    builder.enter(node.label);
    const Site site(builder, node, opset, std::move(inputs));
    builder.useDoubles(needsDoubles(site, own.flow));
    const Values made = own.lower(site);
    for (std::size_t i = 0; i < std::min(made.size(), node.outputs.size()); ++i) {
        if (!node.outputs[i].empty() &&
            !scope.emplace(node.outputs[i], finished(site, own.flow, made[i])).second) {
            throw InputError(fmt::format("the name of its output '{}' is taken", node.outputs[i]));
        }
    }
}

}  // namespace

std::vector<std::string_view> operatorNames() {
    const auto names = std::views::keys(allOperators());
    return {names.begin(), names.end()};
}

Program lower(const Graph& graph, const std::vector<Shape>& inputs) {
    Builder builder;
    Scope scope;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        scope[graph.inputs[i].name] = builder.input(graph.inputs[i], inputs[i]);
    }
    for (const auto& [name, constant] : graph.constants) {
        scope[name] = builder.constant(constant);
    }
    for (const Node& node : graph.nodes) {
        try {
            lowerNode(node, graph.opset, builder, scope);
        } catch (const InputError& error) {
            throw InputError(node.label + ": " + error.what());
        }
    }
    for (const std::string& name : graph.outputs) {
        if (!scope.contains(name)) {
            throw InputError(fmt::format("no node makes the output '{}'", name));
        }
        builder.output(name, scope.at(name));
    }
    return builder.finish();
}

}  // namespace beambench::inference
