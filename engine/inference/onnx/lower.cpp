// Turns a graph into a program, node by node.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/type_check.hpp"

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

void lowerNode(const Node& node, std::int64_t opset, Builder& builder, Scope& scope, TypeCheck& types) {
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
    const Values made = own.lower(site);
    for (std::size_t i = 0; i < std::min(made.size(), node.outputs.size()); ++i) {
        if (node.outputs[i].empty()) {
            continue;
        }
        const Value result = made[i].type.name.empty() ? made[i].typed(site.input(0).type) : made[i];
        if (own.flow == Flow::Computes && !result.type.isForeign()) {
            builder.round(result);
        }
        types.add(node, site, own.flow, node.outputs[i], result);
        if (!scope.emplace(node.outputs[i], result).second) {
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
    TypeCheck types(graph);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        scope[graph.inputs[i].name] = builder.input(graph.inputs[i], inputs[i]);
    }
    for (const auto& [name, constant] : graph.constants) {
        scope[name] = builder.constant(constant);
    }
    for (const Node& node : graph.nodes) {
        try {
            lowerNode(node, graph.opset, builder, scope, types);
        } catch (const InputError& error) {
            throw InputError(node.label + ": " + error.what());
        }
    }
    for (const std::string& name : graph.outputs) {
        if (!scope.contains(name)) {
            throw InputError(fmt::format("no node makes the output '{}'", name));
        }
        types.requireExact(name);
        builder.output(name, scope.at(name));
    }
    return builder.finish();
}

}  // namespace beambench::inference
