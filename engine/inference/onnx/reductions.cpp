// The operators that combine or rank the numbers along an axis.

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

using Reduction = Term (*)(const Term&, const Shape& axes);

template <Function Own>
Term plainly(const Term& x, const Shape& axes) {
    return x.reduced(Own, axes);
}

Term meanOf(const Term& x, const Shape& axes) {
    return x.mean(axes);
}

Term sumOfSquares(const Term& x, const Shape& axes) {
    return (x * x).reduced(Function::Add, axes);
}

Term normL1(const Term& x, const Shape& axes) {
    return x.map(Function::Abs).reduced(Function::Add, axes);
}

Term normL2(const Term& x, const Shape& axes) {
    return sumOfSquares(x, axes).map(Function::Sqrt);
}

Term logOfSum(const Term& x, const Shape& axes) {
    return x.reduced(Function::Add, axes).map(Function::Log);
}

/// The largest number is taken out first, so that no exponential overflows.
Term logOfSumOfExp(const Term& x, const Shape& axes) {
    const Term most = x.reduced(Function::Max, axes).clipped(-FLT_MAX, FLT_MAX);
    return logOfSum((x - most).map(Function::Exp), axes) + most;
}

/// Drops the axes that were reduced, unless the node asks to keep them.
Term asAsked(const Site& site, const Term& reduced, const Shape& axes) {
    Shape shape;
    for (std::size_t d = 0; d < reduced.rank(); ++d) {
        if (site.flag("keepdims", true) || std::ranges::count(axes, d) == 0) {
            shape.push_back(reduced.shape()[d]);
        }
    }
    return reduced.as(shape);
}

template <Reduction Own>
Values lowerReduce(const Site& site) {
    const Term x = site.term(0);
    Shape axes = axesOf(site.list("axes", 1), x.rank());
    if (axes.empty() && !site.flag("noop_with_empty_axes")) {
        axes = axesFrom(0, x.rank());
    }
    const Term out = asAsked(site, Own(x, axes), axes);
    return {x.type().isInteger() ? out.map(Function::Truncate) : out};
}

template <int Sign>
Values lowerArgExtreme(const Site& site) {
    const Term x = Sign > 0 ? site.term(0, 1) : site.term(0, 1) * -1;
    const std::size_t axis = site.axis(0, x.rank(), x.rank());
    return {asAsked(site, x.argMax(axis, site.flag("select_last_index")), {axis})};
}

/// A number's rank is the count of those that come before it. Of equal ones the earlier comes first, and NaN
/// counts as the largest.
Values lowerTopK(const Site& site) {
    const Term given = site.term(0, 1);
    const std::size_t axis = site.axis(-1, given.rank(), given.rank());
    const std::size_t count = given.shape()[axis];
    const Shape wanted = lengthsOf(site.list("k", 1));
    if (wanted.size() != 1 || wanted.front() > count) {
        throw InputError(fmt::format("its k must be one number, and at most the {} places of its axis", count));
    }
    const Term x = given.around(axis);
    const Term key = x.map(Function::IsNan).choose(x.number(HUGE_VAL), x) * (site.flag("largest", true) ? -1 : 1);
    const Term others = key.as({x.shape()[0], count, 1, x.shape()[2]});
    const Term own = key.as({x.shape()[0], 1, count, x.shape()[2]});
    const Term places = x.counting(count);
    const Term isEarlier = places.along(0, 3).with(Function::Less, places.along(0, 2));
    // Compare gives 0 for a smaller number, and 1 for an equal one.
    const Term ranks =
        others.with(Function::Compare, own).with(Function::LessOrEqual, isEarlier).reduced(Function::Add, {1});
    const Term matches = ranks.with(Function::Equal, x.counting(wanted.front()).along(0, 3));
    const Term indices = (matches * places.along(0, 2))
                             .reduced(Function::Add, {2})
                             .as({x.shape()[0], wanted.front(), x.shape()[2]});
    Shape shape = given.shape();
    shape[axis] = wanted.front();
    return {x.picked(1, indices).as(shape), indices.as(shape).typed(kInt64)};
}

/// A product with a matrix that is 1 on one side of its diagonal.
Values lowerCumSum(const Site& site) {
    const Term x = site.term(0, 1);
    const std::vector<std::int64_t> given = site.knownInput(1);
    const std::size_t axis = axisOf(given.size() == 1 ? given[0] : INT32_MAX, x.rank(), x.rank());
    const Term places = x.counting(x.shape()[axis]) * (site.flag("reverse") ? -1 : 1);
    const Term counts =
        places.with(site.flag("exclusive") ? Function::Less : Function::LessOrEqual, places.along(0, 2));
    return {counts.times(x.around(axis)).as(x.shape())};
}

/// Before opset 13, it covers all the axes from the given one on.
template <bool Log>
Values lowerSoftmax(const Site& site) {
    const Term given = site.term(0, 1);
    const std::span shape(given.shape());
    const bool flattens = site.opset() < 13;
    const std::size_t axis = site.axis(flattens && shape.size() > 1 ? 1 : -1, shape.size(), shape.size());
    const Term x =
        flattens ? given.as({sizeOf(shape.first(axis)), sizeOf(shape.subspan(axis))}) : given.around(axis);
    if constexpr (Log) {
        const Term shifted = x - x.reduced(Function::Max, {1});
        return {(shifted - logOfSum(shifted.map(Function::Exp), {1})).as(given.shape())};
    } else {
        return {x.softmax(1).as(given.shape())};
    }
}

}  // namespace

Operators reductionOperators() {
    return {
        {"ArgMax", lowerArgExtreme<1>, 1, Flow::Reads},
        {"ArgMin", lowerArgExtreme<-1>, 1, Flow::Reads},
        {"CumSum", lowerCumSum, 2},
        {"LogSoftmax", lowerSoftmax<true>},
        {"ReduceL1", lowerReduce<normL1>, 2},
        {"ReduceL2", lowerReduce<normL2>, 2},
        {"ReduceLogSum", lowerReduce<logOfSum>, 2},
        {"ReduceLogSumExp", lowerReduce<logOfSumOfExp>, 2},
        {"ReduceMax", lowerReduce<plainly<Function::Max>>, 2, Flow::MovesFirst},
        {"ReduceMean", lowerReduce<meanOf>, 2},
        {"ReduceMin", lowerReduce<plainly<Function::Min>>, 2, Flow::MovesFirst},
        {"ReduceProd", lowerReduce<plainly<Function::Mul>>, 2},
        {"ReduceSum", lowerReduce<plainly<Function::Add>>, 2},
        {"ReduceSumSquare", lowerReduce<sumOfSquares>, 2},
        {"Softmax", lowerSoftmax<false>},
        {"TopK", lowerTopK, 2},
    };
}

}  // namespace beambench::inference
