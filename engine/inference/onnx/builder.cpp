#include "engine/inference/onnx/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "beambench/errors.hpp"

namespace beambench::inference {
namespace {

constexpr std::size_t kMaxConstants = std::size_t{1} << 27;
constexpr std::size_t kMaxTensors = std::size_t{1} << 17;
constexpr double kMaxFolding = 1e9;

}  // namespace

Value Value::as(Shape other) const {
    if (sizeOf(other) != sizeOf(shape)) {
        throw InputError(fmt::format("a tensor of {} cannot be taken as {}", describe(shape), describe(other)));
    }
    return {tensor, std::move(other), type};
}

Shape Value::steps() const {
    Shape steps(shape.size());
    std::exclusive_scan(shape.rbegin(), shape.rend(), steps.rbegin(), std::size_t{1}, std::multiplies());
    return steps;
}

Shape Value::stepsIn(const Shape& wider) const {
    if (broadcast(shape, wider) != wider) {
        throw InputError(fmt::format("{} cannot be broadcast to {}", describe(shape), describe(wider)));
    }
    Shape own = steps();
    for (std::size_t d = 0; d < own.size(); ++d) {
        own[d] = shape[d] == 1 ? 0 : own[d];
    }
    own.insert(own.begin(), wider.size() - own.size(), 0);
    return own;
}

Shape broadcast(const Shape& a, const Shape& b) {
    Shape both = a.size() >= b.size() ? a : b;
    const Shape& shorter = a.size() >= b.size() ? b : a;
    for (std::size_t d = 0; d < shorter.size(); ++d) {
        std::size_t& axis = both[both.size() - shorter.size() + d];
        if (axis != shorter[d] && axis != 1 && shorter[d] != 1) {
            throw InputError(fmt::format("the shapes {} and {} do not go together", describe(a), describe(b)));
        }
        axis = axis == 1 ? shorter[d] : axis;
    }
    return both;
}

std::vector<Loop> loopsOver(const Shape& shape, std::initializer_list<Shape> steps) {
    std::vector<Loop> loops;
    for (const std::size_t count : shape) {
        const std::size_t d = loops.size();
        std::ranges::transform(steps, loops.emplace_back(Loop{count}).steps.begin(),
                               [&](const Shape& own) { return own[d]; });
    }
    return loops;
}

bool Builder::needsDoubles(const Value& value) const {
    return program_.tensors[value.tensor].wide ||
           (value.type.isWide() && std::ranges::any_of(valuesOf(value), changesInFloat));
}

Value Builder::add(Role role, const Shape& shape, bool wide) {
    if (program_.tensors.size() >= kMaxTensors) {
        throw InputError(fmt::format("the model is past the limit of {} intermediate results", kMaxTensors));
    }
    const std::size_t size = sizeOf(shape);
    const std::size_t held = role == Role::Constant ? size : 0;
    if ((constants_ += held) > kMaxConstants) {
        throw InputError(fmt::format("the model's constants are past the limit of {} numbers", kMaxConstants));
    }
    program_.tensors.push_back({role, size, std::vector<double>(held), 0, wide});
    return {program_.tensors.size() - 1, shape};
}

Value Builder::input(const GraphInput& input, const Shape& shape) {
    Value value = add(Role::Input, shape, input.type.isWide()).typed(input.type);
    program_.tensors.back().place = program_.inputs.size();
    program_.inputs.push_back({input.name, shape, input.type.isWide()});
    return value;
}

Value Builder::constant(const Constant& constant) {
    Value value = add(Role::Constant, constant.shape).typed(constant.type);
    program_.tensors.back().values = constant.values;
    return value;
}

Value Builder::counting(std::size_t count) {
    Value value = add(Role::Constant, {count}).typed(kInt64);
    std::vector<double>& values = program_.tensors.back().values;
    std::iota(values.begin(), values.end(), 0.0);
    return value;
}

Value Builder::result(const Shape& shape, std::span<const Value> sources) {
    const bool folds = std::ranges::all_of(sources, [&](const Value& source) { return isConstant(source); });
    return add(folds ? Role::Constant : Role::Scratch, shape, wide_ && !folds);
}

void Builder::emit(Operation operation) {
    const std::size_t outer = countOf(operation.loops);
    std::vector<Tensor>& tensors = program_.tensors;
    Tensor& result = tensors[operation.tensors[0]];
    if (outer == 0 || result.size == 0) {
        return;
    }
    if (result.role != Role::Constant) {
        operation.node = node_;
        program_.operations.push_back(std::move(operation));
        return;
    }
    if ((folded_ += workOf(operation)) > kMaxFolding) {
        throw InputError(fmt::format("folding the constants is past the limit of {:g} steps", kMaxFolding));
    }
    evaluate(operation, sinkOf(result.values), sourceOf(tensors[operation.tensors[1]].values),
             sourceOf(tensors[operation.tensors[2]].values));
    walk(operation.loops, operation.offsets, [&](const Operands& at) {
        if (std::isnan(result.values[at[0]])) {
            throw InputError("its constants give NaN");
        }
    });
}

Value Builder::compute(const Shape& shape, std::initializer_list<Value> sources, Operation operation) {
    Value out = result(shape, sources);
    operation.tensors[0] = out.tensor;
    std::ranges::transform(sources, operation.tensors.begin() + 1, &Value::tensor);
    std::size_t step = 1;
    for (auto loop = operation.loops.rbegin(); loop != operation.loops.rend(); step *= (loop++)->count) {
        loop->steps[0] = step;
    }
    emit(std::move(operation));
    return out;
}

Value Builder::map(Function function, const Value& a, float alpha) {
    return compute(a.shape, {a},
                   {.function = function, .alpha = alpha, .loops = loopsOver(a.shape, {a.shape, a.steps()})});
}

Value Builder::map(Function function, const Value& a, const Value& b) {
    const Shape shape = broadcast(a.shape, b.shape);
    return compute(shape, {a, b},
                   {.function = function, .loops = loopsOver(shape, {shape, a.stepsIn(shape), b.stepsIn(shape)})});
}

void Builder::copy(const Value& from, const Value& to, const Shape& begin) {
    const Shape steps = to.steps();
    emit({.tensors = {to.tensor, from.tensor},
          .offsets = {std::inner_product(begin.begin(), begin.end(), steps.begin(), std::size_t{0})},
          .loops = loopsOver(from.shape, {steps, from.steps()})});
}

void Builder::fill(const Value& to, const Value& from) {
    emit(
        {.tensors = {to.tensor, from.tensor}, .loops = loopsOver(to.shape, {to.steps(), from.stepsIn(to.shape)})});
}

Value Builder::product(const Shape& shape, const Value& a, const Value& b, std::vector<Loop> loops,
                       std::vector<Loop> inner) {
    return compute(shape, {a, b},
                   {.kind = Operation::Kind::Product, .loops = std::move(loops), .inner = std::move(inner)});
}

void Builder::output(const std::string& name, const Value& value) {
    // Nothing may read an output, which may be held in FP16.
    const bool isRead = std::ranges::any_of(program_.operations, [&](const Operation& operation) {
        return operation.tensors[1] == value.tensor ||
               (operation.operands() > 2 && operation.tensors[2] == value.tensor);
    });
    std::size_t own = value.tensor;
    if (isRead || program_.tensors[own].role != Role::Scratch) {
        const Value copied = add(Role::Scratch, value.shape, needsDoubles(value));
        enter("the output '" + name + "'");
        copy(value, copied, {});
        own = copied.tensor;
    }
    program_.tensors[own].role = Role::Output;
    program_.tensors[own].place = program_.outputs.size();
    program_.outputs.push_back({name, value.shape, program_.tensors[own].wide});
}

Program Builder::finish() {
    prune(program_);
    return std::move(program_);
}

}  // namespace beambench::inference
