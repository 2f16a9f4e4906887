#include "engine/inference/onnx/type_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "beambench/errors.hpp"

namespace beambench::inference {
namespace {

bool changesInFloat(const ElementType& type, std::span<const double> values) {
    return type.isForeign() && std::ranges::any_of(values, [](double value) {
               return std::isfinite(value) && (std::abs(value) > FLT_MAX || static_cast<float>(value) != value);
           });
}

[[noreturn]] void refuseType(const std::string& what, const ElementType& type) {
    throw InputError(
        fmt::format("{}, so the model needs {}, but beambench computes in FP32, which would change its values. "
                    "Export it with all its arithmetic in FLOAT",
                    what, type.isInteger() ? "integers" : "doubles"));
}

bool onlyMoves(std::string_view op) {
    return op == "Identity" || op == "Reshape" || op == "Flatten" || op == "Transpose" || op == "Concat";
}

}  // namespace

TypeCheck::TypeCheck(const Graph& graph) {
    for (const GraphInput& input : graph.inputs) {
        tensors_[input.name] = {input.type, input.type.name == "DOUBLE" || input.type.most > kExactInFloat};
    }
    for (const auto& [name, constant] : graph.constants) {
        tensors_[name] = {constant.type, changesInFloat(constant.type, constant.values)};
    }
}

ElementType TypeCheck::typeOfResult(const Node& node, const Site& site) const {
    if (node.op == "Cast") {
        return elementTypeOf(site.integer("to", std::nullopt));
    }
    if (node.op == "Shape") {
        return kInt64;
    }
    if (node.op == "Constant" || node.op == "ConstantOfShape") {
        if (site.has("value_int") || site.has("value_ints")) {
            return kInt64;
        }
        return site.has("value") ? site.tensor("value").type : ElementType();
    }
    return tensors_.at(node.inputs.front()).type;
}

void TypeCheck::add(const Node& node, const Site& site, const Value& result) {
    Held held{typeOfResult(node, site)};
    const ElementType& type = held.type;
    if (site.build().isConstant(result)) {
        const std::vector<double>& values = site.build().valuesOf(result);
        if (type.isInteger() &&
            std::ranges::any_of(values, [&](double value) { return value < type.least || value > type.most; })) {
            refuseType(fmt::format("its result wraps round in {}", type.name), type);
        }
        held.rounded = changesInFloat(type, values);
    } else if (node.op == "Cast") {
        const Held& from = tensors_.at(node.inputs.front());
        const bool dropsBits =
            from.type.isInteger() ? from.type.least < type.least || from.type.most > type.most : from.rounded;
        if (type.kind == NumberType::Integer && dropsBits) {
            refuseType(fmt::format("it casts {} to {}", from.type.name, type.name), from.type);
        }
        held.rounded = from.rounded && type.isForeign() && type.kind != NumberType::Boolean;
    } else if (onlyMoves(node.op)) {
        held.rounded = std::ranges::any_of(
            node.inputs, [&](const std::string& name) { return !name.empty() && tensors_.at(name).rounded; });
    } else if (type.isForeign()) {
        refuseType(fmt::format("it computes in {}", type.name), type);
    }
    for (const std::string& name : node.outputs) {
        tensors_[name] = held;
    }
}

void TypeCheck::requireExact(const std::string& output) const {
    if (const Held& held = tensors_.at(output); held.rounded) {
        refuseType(fmt::format("the output '{}' is of the type {}", output, held.type.name), held.type);
    }
}

}  // namespace beambench::inference
