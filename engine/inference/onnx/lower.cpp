// Turns a graph into a program, node by node.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <ranges>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/faults.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

const std::map<std::string_view, Operator>& allOperators() {
    static const auto all = [] {
        std::map<std::string_view, Operator> byName;
        for (const Operators& family :
             {elementwiseOperators(), shapeOperators(), pieceOperators(), reductionOperators(), layerOperators(),
              windowOperators(), recurrentOperators(), resizeOperators(), indexOperators(), quantisedOperators(),
              classicalOperators()}) {
            for (const Operator& own : family) {
                byName.emplace(own.name, own);
            }
        }
        return byName;
    }();
    return all;
}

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

/// The values of a graph by their names. A body also sees those of the graphs around it.
struct Scope {
    const Scope* outer = nullptr;
    std::size_t depth = 0;
    std::map<std::string, Value> values;

    [[nodiscard]] const Value* find(const std::string& name) const {
        for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
            if (const auto found = scope->values.find(name); found != scope->values.end()) {
                return &found->second;
            }
        }
        return nullptr;
    }
};

// NOLINTBEGIN(misc-no-recursion): a body may hold further bodies, up to kMostDepth
/// If and Loop are written out as the model loads.
class Lowering {
public:
    Lowering(Builder& builder, std::int64_t opset) : builder_(builder), opset_(opset) {}

    /// Returns the graph's outputs.
    Values graph(const Graph& graph, const Values& inputs, const Scope* outer) {
        Scope scope{outer, outer != nullptr ? outer->depth + 1 : 0};
        if (scope.depth > kMostDepth) {
            throw InputError(fmt::format("its bodies are nested deeper than the limit of {}", kMostDepth));
        }
        if (inputs.size() != graph.inputs.size()) {
            throw InputError(
                fmt::format("its body takes {} inputs, but gets {}", graph.inputs.size(), inputs.size()));
        }
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            scope.values[graph.inputs[i].name] = inputs[i];
        }
        for (const auto& [name, constant] : graph.constants) {
            scope.values[name] = builder_.constant(constant);
        }
        nodes(graph, scope);
        Values outputs;
        for (const std::string& name : graph.outputs) {
            if (scope.find(name) == nullptr) {
                throw InputError(fmt::format("no node makes the output '{}'", name));
            }
            outputs.push_back(*scope.find(name));
        }
        return outputs;
    }

private:
    static constexpr std::size_t kMostDepth = 8;
    static constexpr std::size_t kMostNodes = 1 << 17;

    /// Some exporters list a node before those that it needs. After a fault it goes on with the nodes that do not
    /// depend on the faulty one.
    void nodes(const Graph& graph, Scope& scope) {
        const auto missingOf = [&](const Node& own) {
            return std::ranges::find_if(own.inputs,
                                        [&](const auto& name) { return !name.empty() && !scope.find(name); });
        };
        std::list<std::reference_wrapper<const Node>> waiting(graph.nodes.begin(), graph.nodes.end());
        Faults faults;
        const auto tryNode = [&](const Node& own) {
            const bool isReady = missingOf(own) == own.inputs.end() && !faults.isFull();
            if (isReady) {
                faults.attempt(own.label, [&] { node(own, scope); });
            }
            return isReady;
        };
        while (waiting.remove_if(tryNode) > 0) {
        }
        faults.raise();
        if (!waiting.empty()) {
            const Node& first = waiting.front();
            throw InputError(
                fmt::format("{}: nothing before it makes its input '{}'", first.label, *missingOf(first)));
        }
    }

    void node(const Node& node, Scope& scope) {
        if (++lowered_ > kMostNodes) {
            throw InputError(
                fmt::format("with its loops written out, the model is past the limit of {} nodes", kMostNodes));
        }
        std::vector<std::optional<Value>> inputs;
        for (const std::string& name : node.inputs) {
            inputs.push_back(name.empty() ? std::nullopt : std::optional(*scope.find(name)));
        }
        builder_.enter(node.label);
        const Site site(builder_, node, opset_, std::move(inputs));
        Values made;
        if (node.op == "If") {
            made = branch(site, node, scope);
        } else {
            made = node.op == "Loop" ? loop(site, bodyOf(node, "body"), scope)
                                     : plain(site, allOperators().at(node.op));
        }
        for (std::size_t i = 0; i < std::min(made.size(), node.outputs.size()); ++i) {
            if (!node.outputs[i].empty() && !scope.values.emplace(node.outputs[i], made[i]).second) {
                throw InputError(fmt::format("the name of its output '{}' is taken", node.outputs[i]));
            }
        }
    }

    Values plain(const Site& site, const Operator& own) {
        if (site.inputs() > own.mostInputs) {
            throw InputError(fmt::format("it has {} inputs, and takes at most {}", site.inputs(), own.mostInputs));
        }
        builder_.useDoubles(needsDoubles(site, own.flow));
        Values made = own.lower(site);
        for (std::size_t i = 0; i < made.size(); ++i) {
            made[i] = site.hasOutput(i) ? finished(site, own.flow, made[i]) : made[i];
        }
        return made;
    }

    static const Graph& bodyOf(const Node& node, const std::string& name) {
        if (!node.bodies.contains(name)) {
            throw InputError(fmt::format("its {} is missing", name));
        }
        return *node.bodies.at(name);
    }

    /// If the condition depends on the data, both branches are computed.
    Values branch(const Site& site, const Node& node, const Scope& scope) {
        if (builder_.isConstant(site.input(0))) {
            return graph(bodyOf(node, site.knownNumber(0) != 0 ? "then_branch" : "else_branch"), {}, &scope);
        }
        Values made = graph(bodyOf(node, "then_branch"), {}, &scope);
        const Values others = graph(bodyOf(node, "else_branch"), {}, &scope);
        if (!std::ranges::equal(made, others, {}, &Value::shape, &Value::shape)) {
            throw InputError("its branches give different shapes, so its condition must not depend on the data");
        }
        builder_.enter(node.label);
        for (std::size_t i = 0; i < made.size(); ++i) {
            builder_.useDoubles(made[i].type.isWide());
            made[i] = site.term(0).as({}).choose({builder_, made[i]}, {builder_, others[i]}).typed(made[i].type);
        }
        return made;
    }

    /// A body takes the turn, a condition and a state. It gives the condition, the state, and results that are
    /// stacked over all the turns.
    Values loop(const Site& site, const Graph& body, const Scope& scope) {
        Values state{{}, site.hasInput(1) ? site.input(1) : builder_.scalar(1).typed(kBool)};
        while (state.size() < site.inputs()) {
            state.push_back(site.input(state.size()));
        }
        if (body.outputs.size() + 1 < state.size()) {
            throw InputError("its body has too few outputs");
        }
        std::vector<std::vector<Term>> stacks(body.outputs.size() + 1 - state.size());
        const double turns = site.hasInput(0) ? site.knownNumber(0) : HUGE_VAL;
        for (std::size_t turn = 0; static_cast<double>(turn) < turns && (!site.hasInput(1) || holds(state[1]));
             ++turn) {
            state[0] = builder_.scalar(static_cast<double>(turn)).typed(kInt64);
            const Values made = graph(body, state, &scope);
            std::copy_n(made.begin(), state.size() - 1, state.begin() + 1);
            for (std::size_t i = 0; i < stacks.size(); ++i) {
                Value part = made[state.size() - 1 + i];
                part.shape.insert(part.shape.begin(), 1);
                stacks[i].emplace_back(builder_, part);
            }
        }
        Values results(state.begin() + 2, state.end());
        for (const std::vector<Term>& stack : stacks) {
            if (stack.empty()) {
                throw InputError("it has no turns, so the shape of its results is not known");
            }
            builder_.useDoubles(stack.front().type().isWide());
            results.push_back(Term::joined(stack, 0).typed(stack.front().type()));
        }
        return results;
    }

    [[nodiscard]] bool holds(const Value& condition) const {
        if (builder_.valuesOf(condition).size() != 1) {
            throw InputError("its condition must be one value, and must not depend on the data");
        }
        return builder_.valuesOf(condition).front() != 0;
    }

    Builder& builder_;
    std::int64_t opset_;
    std::size_t lowered_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<std::string_view> operatorNames() {
    std::vector<std::string_view> names{"If", "Loop"};
    std::ranges::copy(std::views::keys(allOperators()), std::back_inserter(names));
    std::ranges::sort(names);
    return names;
}

Program lower(const Graph& graph, const std::vector<Shape>& inputs) {
    Builder builder;
    Values given;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        given.push_back(builder.input(graph.inputs[i], inputs[i]));
    }
    const Values outputs = Lowering(builder, graph.opset).graph(graph, given, nullptr);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        builder.output(graph.outputs[i], outputs[i]);
    }
    return builder.finish();
}

}  // namespace beambench::inference
