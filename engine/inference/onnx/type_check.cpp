#include "engine/inference/onnx/type_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "beambench/errors.hpp"

namespace beambench::inference {
namespace {

[[noreturn]] void refuseType(const std::string& what, const ElementType& type) {
    throw InputError(
        fmt::format("{}, so the model needs {}, but beambench computes in FP32, which would change its values. "
                    "Export it with all its arithmetic in FLOAT",
                    what, type.isInteger() ? "integers" : "doubles"));
}

}  // namespace

bool changesInFloat(double value) {
    return std::isfinite(value) && (std::abs(value) > FLT_MAX || static_cast<float>(value) != value);
}

TypeCheck::TypeCheck(const Graph& graph) {
    for (const GraphInput& input : graph.inputs) {
        const ElementType& type = input.type;
        tensors_[input.name] = {type, type.name == "DOUBLE" || type.most > kExactInFloat,
                                std::max(type.most, -type.least)};
    }
    for (const auto& [name, constant] : graph.constants) {
        tensors_[name] = constantOf(constant.type, constant.values);
    }
}

TypeCheck::Held TypeCheck::constantOf(const ElementType& type, std::span<const double> values) {
    Held held{type};
    for (const double value : type.isForeign() ? values : std::span<const double>()) {
        held.rounded = held.rounded || changesInFloat(value);
        held.reach = std::max(held.reach, std::abs(value));
    }
    return held;
}

TypeCheck::Held TypeCheck::castOf(const Held& from, const ElementType& type) {
    const bool wraps = from.type.isInteger() && (std::max(from.type.least, -from.reach) < type.least ||
                                                 std::min(from.type.most, from.reach) > type.most);
    if (type.kind == NumberType::Integer && (wraps || (from.rounded && !from.type.isInteger()))) {
        refuseType(fmt::format("it casts {} to {}", from.type.name, type.name), from.type);
    }
    const double reach = std::max(type.most, -type.least);
    return {type, from.rounded && type.isForeign() && type.kind != NumberType::Boolean,
            from.type.isInteger() ? std::min(from.reach, reach) : reach};
}

void TypeCheck::requireReadable(std::span<const Held> inputs) {
    // Rounding never takes a large integer past a small one, so the two still compare rightly.
    const auto isSmall = [](const Held& held) { return held.type.isInteger() && held.reach < kExactInFloat; };
    const auto rounded = std::ranges::find_if(inputs, &Held::rounded);
    if (rounded != inputs.end() && !(inputs.size() == 2 && std::ranges::any_of(inputs, isSmall))) {
        refuseType(fmt::format("it reads numbers of the type {}", rounded->type.name), rounded->type);
    }
}

void TypeCheck::add(const Node& node, const Site& site, Flow flow, const std::string& name, const Value& result) {
    const ElementType& type = result.type;
    if (site.build().isConstant(result)) {
        const std::vector<double>& values = site.build().valuesOf(result);
        if (type.isInteger() &&
            std::ranges::any_of(values, [&](double value) { return value < type.least || value > type.most; })) {
            refuseType(fmt::format("its result wraps round in {}", type.name), type);
        }
        tensors_[name] = constantOf(type, values);
        return;
    }
    std::vector<Held> inputs;
    for (const std::string& input : node.inputs) {
        if (!input.empty() && (inputs.empty() || flow == Flow::MovesAny || flow == Flow::Reads)) {
            inputs.push_back(tensors_.at(input));
        }
    }
    Held held{type, false, std::min<double>(std::max(type.most, -type.least), kExactInFloat)};
    if (flow == Flow::Casts) {
        held = castOf(inputs.front(), type);
    } else if (flow == Flow::Reads) {
        requireReadable(inputs);
    } else if (flow != Flow::Computes) {
        held.rounded = type.isForeign() && std::ranges::any_of(inputs, &Held::rounded);
        held.reach = std::ranges::max(inputs, {}, &Held::reach).reach;
    } else if (const ElementType& own = inputs.front().type; own.isForeign()) {
        refuseType(fmt::format("it computes in {}", own.name), own);
    }
    tensors_[name] = held;
}

void TypeCheck::requireExact(const std::string& output) const {
    if (const Held& held = tensors_.at(output); held.rounded) {
        refuseType(fmt::format("the output '{}' is of the type {}", output, held.type.name), held.type);
    }
}

}  // namespace beambench::inference
