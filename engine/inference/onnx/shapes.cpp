// The operators that make constants, and that give a tensor another shape.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

Values lowerConstant(const Site& site) {
    for (const std::string name : {"value_float", "value_floats", "value_int", "value_ints"}) {
        if (site.has(name)) {
            const bool isList = name.ends_with('s');
            const std::vector<double> values = isList ? site.numbers(name) : std::vector{site.number(name, 0)};
            return {site.build().constant({isList ? Shape{values.size()} : Shape{}, values,
                                           name.starts_with("value_int") ? kInt64 : ElementType()})};
        }
    }
    return {site.build().constant(site.tensor("value"))};
}

Values lowerConstantOfShape(const Site& site) {
    const Constant value = site.has("value") ? site.tensor("value") : Constant{{}, {0}};
    const Term one = Term(site.build(), site.build().constant(value)).as({});
    return {one.expanded(lengthsOf(site.knownInput(0))).typed(value.type)};
}

Values lowerRange(const Site& site) {
    const double count =
        std::max(std::ceil((site.knownNumber(1) - site.knownNumber(0)) / site.knownNumber(2)), 0.0);
    if (!(count <= kMaxTensor)) {
        throw InputError(fmt::format("its range is past the limit of {} numbers", kMaxTensor));
    }
    return {(site.term(0).counting(static_cast<std::size_t>(count)) * site.knownNumber(2)) + site.knownNumber(0)};
}

Values lowerSize(const Site& site) {
    return {site.build().scalar(static_cast<double>(sizeOf(site.input(0).shape))).typed(kInt64)};
}

Values lowerIdentity(const Site& site) {
    return {site.input(0)};
}

Values lowerShape(const Site& site) {
    const Shape& shape = site.input(0).shape;
    const std::int64_t rank = std::ssize(shape);
    const auto place = [&](std::int64_t at) { return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank); };
    const std::int64_t start = place(site.integer("start", 0));
    const std::int64_t end = std::max(start, place(site.integer("end", kMaxRank)));
    const std::vector<double> values(shape.begin() + start, shape.begin() + end);
    return {site.build().constant({{values.size()}, values, kInt64})};
}

Values lowerReshape(const Site& site) {
    const Value& in = site.input(0);
    const std::vector<std::int64_t> wanted = site.opset() < 5 ? site.integers("shape") : site.knownInput(1);
    const bool zeroCopies = site.integer("allowzero", 0) == 0;
    Shape shape;
    for (const std::int64_t axis : wanted) {
        const bool copies = axis == 0 && zeroCopies && shape.size() < in.shape.size();
        shape.push_back(copies ? in.shape[shape.size()] : static_cast<std::size_t>(std::abs(axis)));
    }
    const auto open = std::ranges::find(wanted, -1);
    if (open != wanted.end() && sizeOf(shape) != 0) {
        shape[static_cast<std::size_t>(open - wanted.begin())] = sizeOf(in.shape) / sizeOf(shape);
    }
    const auto negative = std::ranges::count_if(wanted, [](std::int64_t axis) { return axis < 0; });
    if (negative > (open != wanted.end() ? 1 : 0) || sizeOf(shape) != sizeOf(in.shape)) {
        throw InputError(
            fmt::format("{} cannot be reshaped to [{}]", describe(in.shape), fmt::join(wanted, ", ")));
    }
    return {in.as(shape)};
}

Values lowerFlatten(const Site& site) {
    const std::span<const std::size_t> shape = site.input(0).shape;
    const std::size_t axis = site.axis(1, shape.size(), shape.size() + 1);
    return {site.input(0).as({sizeOf(shape.first(axis)), sizeOf(shape.subspan(axis))})};
}

Values lowerTranspose(const Site& site) {
    const Value& in = site.input(0);
    Shape reversed(in.shape.size());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    const Shape order = site.sizes("perm", reversed, 0);
    if (!std::ranges::is_permutation(order, reversed)) {
        throw InputError(fmt::format("{} is no order of the axes of {}", describe(order), describe(in.shape)));
    }
    return {site.term(0).transposed(order)};
}

Values lowerSqueeze(const Site& site) {
    const Value& in = site.input(0);
    const Shape axes = axesOf(site.list("axes", 1), in.shape.size());
    Shape shape;
    for (std::size_t d = 0; d < in.shape.size(); ++d) {
        if (axes.empty() ? in.shape[d] != 1 : std::ranges::count(axes, d) == 0) {
            shape.push_back(in.shape[d]);
        }
    }
    return {in.as(shape)};
}

Values lowerUnsqueeze(const Site& site) {
    const std::vector<std::int64_t> given = site.list("axes", 1);
    Shape shape = site.input(0).shape;
    Shape axes = axesOf(given, shape.size() + given.size());
    std::ranges::sort(axes);
    for (const std::size_t axis : axes) {
        shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    }
    return {site.input(0).as(shape)};
}

}  // namespace

Operators shapeOperators() {
    return {
        {"Constant", lowerConstant, 0},
        {"ConstantOfShape", lowerConstantOfShape},
        {"Flatten", lowerFlatten, 1, Flow::MovesFirst},
        {"Identity", lowerIdentity, 1, Flow::MovesFirst},
        {"Range", lowerRange, 3},
        {"Reshape", lowerReshape, 2, Flow::MovesFirst},
        {"Shape", lowerShape},
        {"Size", lowerSize},
        {"Squeeze", lowerSqueeze, 2, Flow::MovesFirst},
        {"Transpose", lowerTranspose, 1, Flow::MovesFirst},
        {"Unsqueeze", lowerUnsqueeze, 2, Flow::MovesFirst},
    };
}

}  // namespace beambench::inference
