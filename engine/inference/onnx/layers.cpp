// The operators that add numbers up.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/site.hpp"

namespace beambench::inference {
namespace {

/// A matrix product over the last two axes of each value. The axes before them are broadcast.
Value multiply(Builder& builder, const Value& a, bool turnA, const Value& b, bool turnB) {
    const Shape batch = broadcast({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
    struct Matrix {
        Shape shape;
        Shape steps;
    };
    const auto matrixOf = [&](const Value& value, bool turn) {
        Matrix own{batch};
        own.shape.insert(own.shape.end(), value.shape.end() - 2, value.shape.end());
        own.steps = value.stepsIn(own.shape);
        if (turn) {
            std::reverse(own.shape.end() - 2, own.shape.end());
            std::reverse(own.steps.end() - 2, own.steps.end());
        }
        return own;
    };
    Matrix left = matrixOf(a, turnA);
    Matrix right = matrixOf(b, turnB);
    const std::size_t rows = batch.size();
    if (left.shape.back() != right.shape[rows]) {
        throw InputError(
            fmt::format("{} and {} cannot be multiplied", describe(left.shape), describe(right.shape)));
    }
    const Loop inner{left.shape.back(),
                     {0, std::exchange(left.steps.back(), 0), std::exchange(right.steps[rows], 0)}};
    Shape shape = left.shape;
    shape.back() = right.shape.back();
    return builder.product(shape, a, b, loopsOver(shape, {shape, left.steps, right.steps}), {inner});
}

Value scaled(Builder& builder, const Value& value, double factor) {
    return factor == 1 ? value : builder.map(Function::Mul, value, builder.scalar(factor));
}

/// Reshapes a value so that it is broadcast along axis 1 of a tensor of that rank.
Value byChannel(const Value& value, std::size_t channels, std::size_t rank) {
    Shape shape(rank - 1, 1);
    shape.front() = channels;
    return value.as(shape);
}

/// The zeros before each spatial axis, then those after each.
Shape paddingOf(const Site& site, const Shape& in, const Shape& reach, const Shape& strides) {
    const std::string mode = site.text("auto_pad", "NOTSET");
    Shape pads(2 * in.size());
    if (mode == "NOTSET" || mode.empty()) {
        return site.sizes("pads", pads, 0);
    }
    if (mode != "VALID" && mode != "SAME_UPPER" && mode != "SAME_LOWER") {
        throw InputError("its auto_pad must be NOTSET, VALID, SAME_UPPER or SAME_LOWER");
    }
    for (std::size_t d = 0; d < in.size() && mode != "VALID"; ++d) {
        const std::size_t total = std::max(((in[d] - 1) / strides[d] * strides[d]) + reach[d], in[d]) - in[d];
        pads[d] = (total + (mode == "SAME_LOWER" ? 1 : 0)) / 2;
        pads[in.size() + d] = total - pads[d];
    }
    return pads;
}

Value padded(Builder& builder, const Value& in, const Shape& pads) {
    const std::size_t axes = pads.size() / 2;
    Shape shape = in.shape;
    Shape begin(2);
    for (std::size_t d = 0; d < axes; ++d) {
        shape[2 + d] += pads[d] + pads[axes + d];
        begin.push_back(pads[d]);
    }
    if (shape == in.shape) {
        return in;
    }
    Value out = builder.result(shape, {&in, 1});
    builder.fill(out, 0);
    builder.copy(in, out, begin);
    return out;
}

/// The mean over all axes except the channel's.
Value meanOf(Builder& builder, const Value& in) {
    const std::size_t rest = sizeOf(std::span(in.shape).subspan(2));
    const std::size_t channels = in.shape[1];
    const Value share = builder.scalar(1 / static_cast<double>(in.shape[0] * rest));
    return byChannel(builder.product({channels}, in, share, {{channels, {0, rest}}},
                                     {{in.shape[0], {0, channels * rest}}, {rest, {0, 1}}}),
                     channels, in.shape.size());
}

}  // namespace

Values lowerMatMul(const Site& site) {
    const Value& a = site.input(0, 1);
    const Value& b = site.input(1, 1);
    Value out = multiply(site.build(), a.shape.size() == 1 ? a.as({1, a.shape[0]}) : a, false,
                         b.shape.size() == 1 ? b.as({b.shape[0], 1}) : b, false);
    if (a.shape.size() == 1) {
        out.shape.erase(out.shape.end() - 2);
    }
    if (b.shape.size() == 1) {
        out.shape.pop_back();
    }
    return {out};
}

Values lowerGemm(const Site& site) {
    Builder& builder = site.build();
    const Value& a = site.input(0, 1);
    const Value& b = site.input(1, 2);
    if (a.shape.size() > 2 || b.shape.size() > 2) {
        throw InputError(
            fmt::format("it takes matrices, but has {} and {}", describe(a.shape), describe(b.shape)));
    }
    const Value product = multiply(builder, a.shape.size() == 1 ? a.as({1, a.shape[0]}) : a,
                                   site.integer("transA", 0) != 0, b, site.integer("transB", 0) != 0);
    const Value out = scaled(builder, product, site.number("alpha", 1));
    if (!site.hasInput(2)) {
        return {out};
    }
    std::ignore = site.input(2).stepsIn(out.shape);
    return {builder.map(Function::Add, out, scaled(builder, site.input(2), site.number("beta", 1)))};
}

Values lowerConv(const Site& site) {
    const Value& x = site.input(0, 3);
    const Value& w = site.input(1, 3);
    const auto groups = static_cast<std::size_t>(std::max<std::int64_t>(site.integer("group", 1), 0));
    const Shape kernel(w.shape.begin() + 2, w.shape.end());
    if (w.shape.size() != x.shape.size() || sizeOf(w.shape) == 0 || sizeOf(x.shape) == 0 ||
        w.shape[1] * groups != x.shape[1] || w.shape[0] % groups != 0 ||
        site.sizes("kernel_shape", kernel, 1) != kernel) {
        throw InputError(fmt::format("weights of {} do not fit an input of {}, a group of {} and its kernel_shape",
                                     describe(w.shape), describe(x.shape), groups));
    }
    const Shape strides = site.sizes("strides", Shape(kernel.size(), 1), 1);
    const Shape dilations = site.sizes("dilations", Shape(kernel.size(), 1), 1);
    Shape reach;
    for (std::size_t d = 0; d < kernel.size(); ++d) {
        reach.push_back(((kernel[d] - 1) * dilations[d]) + 1);
    }
    const Value in =
        padded(site.build(), x, paddingOf(site, {x.shape.begin() + 2, x.shape.end()}, reach, strides));

    const Shape inSteps = in.steps();
    const Shape wSteps = w.steps();
    const std::size_t filters = w.shape[0] / groups;
    Shape shape{x.shape[0], w.shape[0]};
    std::vector<Loop> loops{{x.shape[0], {0, inSteps[0], 0}},
                            {groups, {0, w.shape[1] * inSteps[1], filters * wSteps[0]}},
                            {filters, {0, 0, wSteps[0]}}};
    std::vector<Loop> inner{{w.shape[1], {0, inSteps[1], wSteps[1]}}};
    for (std::size_t d = 0; d < kernel.size(); ++d) {
        if (in.shape[2 + d] < reach[d]) {
            throw InputError(fmt::format("its kernel reaches over {}, beyond its padded input of {}",
                                         describe(reach), describe(in.shape)));
        }
        shape.push_back(((in.shape[2 + d] - reach[d]) / strides[d]) + 1);
        loops.push_back({shape.back(), {0, strides[d] * inSteps[2 + d], 0}});
        inner.push_back({kernel[d], {0, dilations[d] * inSteps[2 + d], wSteps[2 + d]}});
    }
    const Value out = site.build().product(shape, in, w, loops, inner);
    return {site.hasInput(2)
                ? site.build().map(Function::Add, out, byChannel(site.input(2), shape[1], shape.size()))
                : out};
}

Values lowerSoftmax(const Site& site) {
    const Value& in = site.input(0, 1);
    const std::span<const std::size_t> shape = in.shape;
    // Before opset 13, Softmax covers all the axes from the given one on.
    const bool flattens = site.opset() < 13;
    const std::size_t axis = site.axis(flattens && shape.size() > 1 ? 1 : -1, shape.size(), shape.size());
    const std::size_t after = flattens ? 1 : sizeOf(shape.subspan(axis + 1));
    const std::size_t along = flattens ? sizeOf(shape.subspan(axis)) : shape[axis];
    const Value out = site.build().result(in.shape, {&in, 1});
    site.build().emit({.kind = Operation::Kind::Softmax,
                       .tensors = {out.tensor, in.tensor},
                       .loops = {{sizeOf(shape.first(axis)), {along * after, along * after}}, {after, {1, 1}}},
                       .inner = {{along, {after, after}}}});
    return {out};
}

Values lowerBatchNormalization(const Site& site) {
    Builder& builder = site.build();
    const Value& given = site.input(0, 1);
    const Value in = given.shape.size() == 1 ? given.as({given.shape[0], 1}) : given;
    const auto parameter = [&](std::size_t index) {
        return site.integer("spatial", 1) == 0 ? site.input(index).as({in.shape.begin() + 1, in.shape.end()})
                                               : byChannel(site.input(index), in.shape[1], in.shape.size());
    };
    const bool trains = site.integer("training_mode", 0) != 0;
    const Value mean = trains ? meanOf(builder, in) : parameter(3);
    const Value centred = builder.map(Function::Sub, in, mean);
    const Value variance = trains ? meanOf(builder, builder.map(Function::Mul, centred, centred)) : parameter(4);
    const Value spread = builder.map(
        Function::Sqrt, builder.map(Function::Add, variance, builder.scalar(site.number("epsilon", 1e-5))));
    const Value normal = builder.map(Function::Mul, centred, builder.map(Function::Div, parameter(1), spread));
    Values out{builder.map(Function::Add, normal, parameter(2)).as(given.shape)};
    if (trains) {
        const double kept = site.number("momentum", 0.9);
        for (const auto& [index, current] : {std::pair{3U, mean}, {4U, variance}}) {
            out.push_back(builder
                              .map(Function::Add, scaled(builder, parameter(index), kept),
                                   scaled(builder, current, 1 - kept))
                              .as(site.input(index).shape));
        }
    }
    return out;
}

}  // namespace beambench::inference
