#include "engine/inference/onnx/term.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::inference {
namespace {

/// Puts `middle` in the place of one element.
Shape spliced(Shape all, std::size_t at, const Shape& middle) {
    all.insert(all.erase(all.begin() + static_cast<std::ptrdiff_t>(at)), middle.begin(), middle.end());
    return all;
}

}  // namespace

float neutralOf(Function function) {
    switch (function) {
        case Function::Mul:
            return 1;
        case Function::Min:
            return HUGE_VALF;
        case Function::Max:
            return -HUGE_VALF;
        default:
            return 0;
    }
}

Shape axesFrom(std::size_t first, std::size_t end) {
    Shape axes(end - first);
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Term Term::table(Shape shape, std::vector<double> values) const {
    if (sizeOf(shape) != values.size()) {
        throw InputError(fmt::format("it has {} numbers for a table of {}", values.size(), describe(shape)));
    }
    return of(builder_->constant({std::move(shape), std::move(values)}));
}

Term Term::along(std::size_t axis, std::size_t rank) const {
    Shape own(rank - axis, 1);
    own.front() = sizeOf(shape());
    return as(own);
}

Term Term::around(std::size_t axis) const {
    const std::span all(shape());
    return as({sizeOf(all.first(axis)), all[axis], sizeOf(all.subspan(axis + 1))});
}

Term Term::choose(const Term& a, const Term& b) const {
    const Term chosen = a.with(Function::Keep, *this);
    return chosen + b.with(Function::Keep, 1 - *this);
}

Term Term::times(const Term& b, bool turnB, bool turnThis) const {
    const Shape batch = broadcast({shape().begin(), shape().end() - 2}, {b.shape().begin(), b.shape().end() - 2});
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
    Matrix left = matrixOf(value_, turnThis);
    Matrix right = matrixOf(b, turnB);
    const std::size_t rows = batch.size();
    if (left.shape.back() != right.shape[rows]) {
        throw InputError(
            fmt::format("{} and {} cannot be multiplied", describe(left.shape), describe(right.shape)));
    }
    const Loop inner{left.shape.back(),
                     {0, std::exchange(left.steps.back(), 0), std::exchange(right.steps[rows], 0)}};
    Shape out = left.shape;
    out.back() = right.shape.back();
    return of(builder_->product(out, value_, b, loopsOver(out, {out, left.steps, right.steps}), {inner}));
}

Term Term::reduced(Function function, const Shape& axes) const {
    Shape out = shape();
    const Shape steps = value_.steps();
    std::vector<Loop> inner;
    for (const std::size_t axis : axes) {
        inner.push_back({std::exchange(out[axis], 1), {0, steps[axis]}});
    }
    return countOf(inner) == 1 ? *this : reduced(function, out, loopsOver(out, {out, steps}), inner);
}

Term Term::reduced(Function function, const Shape& shape, std::vector<Loop> loops, std::vector<Loop> inner) const {
    return of(builder_->compute(shape, {value_},
                                {.kind = Operation::Kind::Reduce,
                                 .function = function,
                                 .alpha = neutralOf(function),
                                 .loops = std::move(loops),
                                 .inner = std::move(inner)}));
}

Term Term::mean(const Shape& axes) const {
    double count = 1;
    for (const std::size_t axis : axes) {
        count *= static_cast<double>(shape()[axis]);
    }
    return reduced(Function::Add, axes) / count;
}

Term Term::softmax(std::size_t axis) const {
    const Term powers = (*this - reduced(Function::Max, {axis})).map(Function::Exp);
    return powers / powers.reduced(Function::Add, {axis});
}

Term Term::argMax(std::size_t axis, bool last) const {
    const std::size_t count = shape()[axis];
    if (count == 0 || count > kExactInFloat) {
        throw InputError(fmt::format("its axis must have from 1 to {} places, but has {}", kExactInFloat, count));
    }
    // Each place gets a mark of at least 1, and the best mark among the largest numbers wins.
    const Term places = counting(count).along(axis, rank());
    const Term marks = last ? places + 1 : static_cast<double>(count) - places;
    const Term best =
        (with(Function::Equal, reduced(Function::Max, {axis})) * marks).reduced(Function::Max, {axis});
    // Nothing equals NaN, so the best mark is then 0, and this gives NaN again.
    const Term mark = best / best.map(Function::NonZero);
    return (last ? mark - 1 : static_cast<double>(count) - mark).typed(kInt64);
}

Term Term::expanded(const Shape& shape) const {
    return shape == value_.shape
               ? *this
               : of(builder_->compute(shape, {value_},
                                      {.loops = loopsOver(shape, {shape, value_.stepsIn(shape)})}));
}

Term Term::transposed(const Shape& order) const {
    Shape out;
    Shape steps;
    for (const std::size_t axis : order) {
        out.push_back(shape()[axis]);
        steps.push_back(value_.steps()[axis]);
    }
    return of(builder_->compute(out, {value_}, {.loops = loopsOver(out, {out, steps})}));
}

Term Term::sliced(std::size_t axis, std::size_t first, std::size_t count, std::size_t step) const {
    if (count == shape()[axis]) {
        return *this;
    }
    Shape out = shape();
    Shape steps = value_.steps();
    const std::size_t offset = first * steps[axis];
    out[axis] = count;
    steps[axis] *= count > 1 ? step : 1;
    return of(builder_->compute(out, {value_}, {.offsets = {0, offset}, .loops = loopsOver(out, {out, steps})}));
}

Term Term::padded(const Shape& pads, const Term& filler) const {
    Shape out = shape();
    for (std::size_t d = 0; d < rank(); ++d) {
        out[d] += pads[d] + pads[rank() + d];
    }
    if (out == shape()) {
        return *this;
    }
    const Value whole = builder_->result(out, std::array{value_, filler.value_});
    builder_->fill(whole, filler);
    builder_->copy(value_, whole, {pads.begin(), pads.begin() + static_cast<std::ptrdiff_t>(rank())});
    return of(whole);
}

Term Term::gather(std::size_t axis, const Term& indices, const Shape& shape, const Shape& ownSteps,
                  const Shape& indexSteps) const {
    const std::size_t count = value_.shape[axis];
    if (count > kExactInFloat) {
        throw InputError(fmt::format("its axis has {} places, and the limit is {}", count, kExactInFloat));
    }
    for (const double index : builder_->valuesOf(indices)) {
        if (index < -static_cast<double>(count) || index >= static_cast<double>(count)) {
            throw InputError(fmt::format("it asks for place {} of an axis that has {}", index, count));
        }
    }
    // FP32 holds every index that is in range, and is faster than doubles.
    const bool wide = builder_->useDoubles(false);
    const Value narrow = builder_->needsDoubles(indices) ? builder_->map(Function::Copy, indices) : indices.value_;
    builder_->useDoubles(wide);
    return of(builder_->compute(shape, {value_, narrow},
                                {.kind = Operation::Kind::Gather,
                                 .loops = loopsOver(shape, {shape, ownSteps, indexSteps}),
                                 .inner = {{count, {0, value_.steps()[axis]}}}}));
}

Term Term::gathered(std::size_t axis, const Term& indices) const {
    return gather(axis, indices, spliced(shape(), axis, indices.shape()),
                  spliced(value_.steps(), axis, Shape(indices.rank())),
                  spliced(Shape(rank()), axis, indices.value_.steps()));
}

Term Term::picked(std::size_t axis, const Term& indices) const {
    if (indices.rank() != rank() ||
        !std::ranges::equal(spliced(indices.shape(), axis, {}), spliced(shape(), axis, {}), std::less_equal())) {
        throw InputError(
            fmt::format("indices of {} do not fit data of {}", describe(indices.shape()), describe(shape())));
    }
    return gather(axis, indices, indices.shape(), spliced(value_.steps(), axis, {0}), indices.value_.steps());
}

Term Term::joined(std::span<const Term> parts, std::size_t axis) {
    const Term& first = parts.front();
    Shape out = spliced(first.shape(), axis, {0});
    for (const Term& part : parts) {
        if (part.rank() != first.rank() || spliced(part.shape(), axis, {}) != spliced(out, axis, {})) {
            throw InputError(fmt::format("{} and {} cannot be joined along axis {}", describe(first.shape()),
                                         describe(part.shape()), axis));
        }
        out[axis] += part.shape()[axis];
    }
    if (parts.size() == 1) {
        return first;
    }
    const Value whole = first.builder_->result(out, std::vector<Value>(parts.begin(), parts.end()));
    Shape begin(out.size());
    for (const Term& part : parts) {
        first.builder_->copy(part, whole, begin);
        begin[axis] += part.shape()[axis];
    }
    return first.of(whole);
}

}  // namespace beambench::inference
