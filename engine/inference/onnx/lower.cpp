// The table of operators, and those that apply one function to each number.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/site.hpp"
#include "engine/inference/onnx/type_check.hpp"

namespace beambench::inference {
namespace {

template <Function Own>
Values lowerActivation(const Site& site) {
    const bool hasAlpha = Own == Function::LeakyRelu || Own == Function::Elu;
    const double alpha = hasAlpha ? site.number("alpha", Own == Function::Elu ? 1 : 0.01) : 0;
    return {site.build().map(Own, site.input(0), static_cast<float>(alpha))};
}

template <Function Own>
Values lowerArithmetic(const Site& site) {
    const Value& a = site.input(0);
    Value b = site.input(1);
    // Before version 7, b could begin at any axis of a.
    if (site.opset() < 7 && site.has("axis")) {
        const std::size_t axes = a.shape.size() - site.axis(0, a.shape.size(), a.shape.size());
        b.shape.resize(std::max(axes, b.shape.size()), 1);
    }
    const Value out = site.build().map(Own, a, b);
    return {Own == Function::Div && out.integer ? site.build().map(Function::Truncate, out) : out};
}

Values lowerIdentity(const Site& site) {
    return {site.input(0)};
}

Values lowerCast(const Site& site) {
    const NumberType type = elementTypeOf(site.integer("to", std::nullopt)).kind;
    const Function function =
        std::array{Function::Copy, Function::Narrow, Function::Truncate, Function::NonZero}.at(
            static_cast<std::size_t>(type));
    Value out = function == Function::Copy ? site.input(0) : site.build().map(function, site.input(0));
    out.integer = type >= NumberType::Integer;
    return {out};
}

struct Operator {
    std::string_view name;
    Values (*lower)(const Site&);
    std::size_t mostInputs;
};

constexpr std::array<Operator, 23> kOperators{{
    {"Add", lowerArithmetic<Function::Add>, 2},
    {"BatchNormalization", lowerBatchNormalization, 5},
    {"Cast", lowerCast, 1},
    {"Concat", lowerConcat, kMaxNodes},
    {"Constant", lowerConstant, 0},
    {"ConstantOfShape", lowerConstantOfShape, 1},
    {"Conv", lowerConv, 3},
    {"Div", lowerArithmetic<Function::Div>, 2},
    {"Elu", lowerActivation<Function::Elu>, 1},
    {"Flatten", lowerFlatten, 1},
    {"Gemm", lowerGemm, 3},
    {"Identity", lowerIdentity, 1},
    {"LeakyRelu", lowerActivation<Function::LeakyRelu>, 1},
    {"MatMul", lowerMatMul, 2},
    {"Mul", lowerArithmetic<Function::Mul>, 2},
    {"Relu", lowerActivation<Function::Relu>, 1},
    {"Reshape", lowerReshape, 2},
    {"Shape", lowerShape, 1},
    {"Sigmoid", lowerActivation<Function::Sigmoid>, 1},
    {"Softmax", lowerSoftmax, 1},
    {"Sub", lowerArithmetic<Function::Sub>, 2},
    {"Tanh", lowerActivation<Function::Tanh>, 1},
    {"Transpose", lowerTranspose, 1},
}};

using Scope = std::map<std::string, Value>;

void lowerNode(const Node& node, std::int64_t opset, Builder& builder, Scope& scope, TypeCheck& types) {
    const Operator& own = *std::ranges::find(kOperators, node.op, &Operator::name);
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
    types.add(node, site, made.front());
    for (std::size_t i = 0; i < std::min(made.size(), node.outputs.size()); ++i) {
        if (!node.outputs[i].empty() && !scope.emplace(node.outputs[i], made[i]).second) {
            throw InputError(fmt::format("the name of its output '{}' is taken", node.outputs[i]));
        }
    }
}

}  // namespace

std::vector<std::string_view> operatorNames() {
    std::vector<std::string_view> names(kOperators.size());
    std::ranges::transform(kOperators, names.begin(), &Operator::name);
    return names;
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
