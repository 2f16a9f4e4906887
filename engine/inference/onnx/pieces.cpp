// The operators that take pieces out of a tensor, or put one together from pieces.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

Values lowerConcat(const Site& site) {
    std::vector<Term> parts{site.term(0)};
    while (parts.size() < site.inputs()) {
        parts.push_back(site.term(parts.size()));
    }
    const std::size_t rank = parts.front().rank();
    return {Term::joined(parts, site.axis(site.opset() < 4 ? std::optional(1) : std::nullopt, rank, rank))};
}

Values lowerSplit(const Site& site) {
    const Term x = site.term(0, 1);
    const std::size_t axis = site.axis(0, x.rank(), x.rank());
    const std::size_t all = x.shape()[axis];
    Shape counts = lengthsOf(site.list("split", 1));
    if (counts.empty()) {
        for (std::size_t left = all; counts.size() < site.outputs(); left -= counts.back()) {
            counts.push_back(std::min(left, groupsOf(all, site.outputs())));
        }
    }
    if (counts.size() != site.outputs() || std::reduce(counts.begin(), counts.end()) != all) {
        throw InputError(fmt::format("an axis of {} cannot be split into {} for {} outputs", all, describe(counts),
                                     site.outputs()));
    }
    Values parts;
    std::size_t first = 0;
    for (const std::size_t count : counts) {
        parts.push_back(x.sliced(axis, first, count));
        first += count;
    }
    return parts;
}

/// The places from `start` towards `end`, as in a slice of Python.
Term sliceOf(const Term& x, std::size_t axis, std::int64_t start, std::int64_t end, std::int64_t step) {
    if (step == 0) {
        throw InputError("it has a step of 0");
    }
    const auto all = static_cast<std::int64_t>(x.shape()[axis]);
    const std::int64_t back = step < 0 ? 1 : 0;
    const std::int64_t first = std::min(std::max<std::int64_t>(start < 0 ? start + all : start, 0), all - back);
    const std::int64_t last = std::min(std::max(end < 0 ? end + all : end, -back), all - back);
    const auto stride = static_cast<std::size_t>(std::abs(step));
    const std::size_t count = groupsOf(
        static_cast<std::size_t>(std::max<std::int64_t>(step < 0 ? first - last : last - first, 0)), stride);
    if (step > 0) {
        return x.sliced(axis, static_cast<std::size_t>(first), count, stride);
    }
    return x.gathered(axis, (x.counting(count) * static_cast<double>(step)) + static_cast<double>(first));
}

/// The axes that an operator lists, or else the first `usual` ones.
Shape listedAxes(const Site& site, std::size_t index, std::size_t usual) {
    std::vector<std::int64_t> axes = site.list("axes", index);
    if (axes.empty()) {
        axes.resize(usual);
        std::iota(axes.begin(), axes.end(), 0);
    }
    return axesOf(axes, site.term(0).rank());
}

Values lowerSlice(const Site& site) {
    const std::vector<std::int64_t> starts = site.list("starts", 1);
    const std::vector<std::int64_t> ends = site.list("ends", 2);
    const Shape axes = listedAxes(site, 3, starts.size());
    const std::vector<std::int64_t> steps =
        site.hasInput(4) ? site.knownInput(4) : std::vector<std::int64_t>(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
        throw InputError("it must have as many ends, axes and steps as starts");
    }
    Term out = site.term(0);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        out = sliceOf(out, axes[i], starts[i], ends[i], steps[i]);
    }
    return {out};
}

/// Pads an axis with its own numbers.
Term continued(const Term& x, std::size_t axis, std::size_t before, std::size_t after, const std::string& mode) {
    const std::size_t count = x.shape()[axis];
    if (before + after == 0) {
        return x;
    }
    const auto last = static_cast<double>(count) - 1;
    const Term places = x.counting(before + count + after) - static_cast<double>(before);
    const auto wrapped = [&](double period) {
        return (places.with(Function::Remainder, period) + period).with(Function::Remainder, period);
    };
    if (mode == "edge" || count <= 1) {
        return x.gathered(axis, places.clipped(0, last));
    }
    return x.gathered(axis,
                      mode == "wrap" ? wrapped(last + 1) : last - (wrapped(2 * last) - last).map(Function::Abs));
}

Values lowerPad(const Site& site) {
    Term out = site.term(0);
    const std::size_t rank = out.rank();
    const Shape axes = listedAxes(site, 3, rank);
    const std::vector<std::int64_t> given = site.list("pads", 1);
    if (given.size() != 2 * axes.size()) {
        throw InputError(
            fmt::format("it has {} pads, but needs two for each of {} axes", given.size(), axes.size()));
    }
    Shape pads(2 * rank);
    for (std::size_t i = 0; i < axes.size(); ++i) {
        // A negative pad takes places away.
        const std::int64_t before = given[i];
        const std::int64_t after = given[axes.size() + i];
        out = sliceOf(out, axes[i], std::max<std::int64_t>(-before, 0), after < 0 ? after : INT32_MAX, 1);
        pads[axes[i]] = static_cast<std::size_t>(std::max<std::int64_t>(before, 0));
        pads[rank + axes[i]] = static_cast<std::size_t>(std::max<std::int64_t>(after, 0));
    }
    const std::string mode = site.text("mode", "constant");
    if (mode == "constant") {
        return {out.padded(pads, site.hasInput(2) ? site.term(2).as({}) : out.number(site.number("value", 0)))};
    }
    if (mode != "edge" && mode != "reflect" && mode != "wrap") {
        throw InputError("its mode must be constant, edge, reflect or wrap");
    }
    for (const std::size_t axis : axes) {
        out = continued(out, axis, pads[axis], pads[rank + axis], mode);
    }
    return {out};
}

Values lowerGather(const Site& site) {
    const Term x = site.term(0, 1);
    return {x.gathered(site.axis(0, x.rank(), x.rank()), site.term(1))};
}

Values lowerGatherElements(const Site& site) {
    const Term x = site.term(0, 1);
    return {x.picked(site.axis(0, x.rank(), x.rank()), site.term(1))};
}

Values lowerExpand(const Site& site) {
    return {site.term(0).expanded(broadcast(site.input(0).shape, lengthsOf(site.knownInput(1))))};
}

Values lowerTile(const Site& site) {
    const Value& x = site.input(0);
    const Shape repeats = lengthsOf(site.knownInput(1));
    if (repeats.size() != x.shape.size()) {
        throw InputError(fmt::format("the repeats {} do not fit {}", describe(repeats), describe(x.shape)));
    }
    Shape shape;
    std::vector<Loop> loops;
    for (std::size_t d = 0; d < repeats.size(); ++d) {
        shape.push_back(repeats[d] * x.shape[d]);
        loops.insert(loops.end(), {{repeats[d]}, {x.shape[d], {0, x.steps()[d]}}});
    }
    return {site.build().compute(shape, {x}, {.loops = loops})};
}

Values lowerTrilu(const Site& site) {
    const Term x = site.term(0, 2);
    const Term columns = x.counting(x.shape().back());
    const Term diagonal =
        x.counting(x.shape()[x.rank() - 2]).along(0, 2) + (site.hasInput(1) ? site.knownNumber(1) : 0);
    return {x.with(Function::Keep, site.flag("upper", true) ? diagonal.with(Function::LessOrEqual, columns)
                                                            : columns.with(Function::LessOrEqual, diagonal))};
}

}  // namespace

Operators pieceOperators() {
    return {
        {"Concat", lowerConcat, kMaxNodes, Flow::Reads},
        {"Expand", lowerExpand, 2, Flow::MovesFirst},
        {"Gather", lowerGather, 2, Flow::MovesFirst},
        {"GatherElements", lowerGatherElements, 2, Flow::MovesFirst},
        {"Pad", lowerPad, 4, Flow::Reads},
        {"Slice", lowerSlice, 5, Flow::MovesFirst},
        {"Split", lowerSplit, 2, Flow::MovesFirst},
        {"Tile", lowerTile, 2, Flow::MovesFirst},
        {"Trilu", lowerTrilu, 2, Flow::MovesFirst},
    };
}

}  // namespace beambench::inference
