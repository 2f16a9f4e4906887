// The operators that make, move and rename numbers.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/site.hpp"

namespace beambench::inference {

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
    const std::vector<std::int64_t> shape = site.knownInput(0);
    if (value.values.size() != 1 || std::ranges::any_of(shape, [](std::int64_t axis) { return axis < 0; })) {
        throw InputError("it needs one value, and no axis of negative length");
    }
    Value out = site.build().result({shape.begin(), shape.end()}, {});
    out.integer = value.type.isInteger();
    site.build().fill(out, value.values.front());
    return {out};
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
    Shape shape;
    Shape steps;
    for (const std::size_t axis : order) {
        shape.push_back(in.shape[axis]);
        steps.push_back(in.steps()[axis]);
    }
    const Value out = site.build().result(shape, {&in, 1});
    site.build().emit({.tensors = {out.tensor, in.tensor}, .loops = loopsOver(shape, {out.steps(), steps})});
    return {out};
}

Values lowerConcat(const Site& site) {
    Values parts{site.input(0)};
    Shape shape = parts.front().shape;
    const std::size_t axis =
        site.axis(site.opset() < 4 ? std::optional(1) : std::nullopt, shape.size(), shape.size());
    while (parts.size() < site.inputs()) {
        const Shape& own = parts.emplace_back(site.input(parts.size(), shape.size())).shape;
        Shape expected = shape;
        expected[axis] = own[axis];
        if (own != expected) {
            throw InputError(fmt::format("{} and {} cannot be joined along axis {}", describe(parts.front().shape),
                                         describe(own), axis));
        }
        shape[axis] += own[axis];
    }
    const Value out = site.build().result(shape, parts);
    Shape begin(shape.size());
    for (const Value& part : parts) {
        site.build().copy(part, out, begin);
        begin[axis] += part.shape[axis];
    }
    return {out};
}

}  // namespace beambench::inference
