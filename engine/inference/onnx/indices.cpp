// The operators that read or write at lists of indices, and those that make such lists.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

/// Each list along the last axis of `indices` names a place in those axes. Gives that place's number, from 0, or
/// NaN if there is no such place.
Term placesIn(std::span<const std::size_t> axes, const Term& indices) {
    if (sizeOf(axes) > kExactInFloat) {
        throw InputError(
            fmt::format("it has {} places to choose from, and the limit is {}", sizeOf(axes), kExactInFloat));
    }
    const std::size_t last = indices.rank() - 1;
    Term place = indices.number(0);
    for (std::size_t d = 0; d < axes.size(); ++d) {
        place = (place * static_cast<double>(axes[d])) +
                indices.counting(axes[d]).gathered(0, indices.sliced(last, d, 1));
    }
    return place;
}

/// How many axes of the data a list of indices names, after the first `skipped`.
std::size_t depthOf(const Term& data, const Term& indices, std::size_t skipped) {
    const std::size_t depth = indices.shape().back();
    if (depth == 0 || skipped >= indices.rank() || skipped + depth > data.rank()) {
        throw InputError(
            fmt::format("indices of {} do not fit data of {}", describe(indices.shape()), describe(data.shape())));
    }
    return depth;
}

Values lowerGatherNd(const Site& site) {
    const Term x = site.term(0, 1);
    const Term indices = site.term(1, 1);
    const std::size_t skipped = site.sizes("batch_dims", {0}, 0).front();
    const std::size_t depth = depthOf(x, indices, skipped);
    const std::span all(x.shape());
    const std::size_t batch = sizeOf(all.first(skipped));
    const std::size_t rest = sizeOf(all.subspan(skipped + depth));
    const std::size_t lists = sizeOf(std::span(indices.shape()).subspan(skipped)) / depth;
    const Term places = placesIn(all.subspan(skipped, depth), indices).as({batch, lists, 1});
    Shape shape(indices.shape().begin(), indices.shape().end() - 1);
    std::ranges::copy(all.subspan(skipped + depth), std::back_inserter(shape));
    return {x.as({batch, sizeOf(all.subspan(skipped, depth)), rest})
                .picked(1, places.expanded({batch, lists, rest}))
                .as(shape)};
}

/// For each place of the data, the number of the last update that goes there, from 1, or else 0.
Term lastUpdates(const Site& site, const Shape& data, const Term& places) {
    const std::size_t updates = places.shape()[1];
    const std::size_t after = places.shape()[2];
    const std::vector<double>& known = site.build().valuesOf(places);
    const Shape shape{data[0], data[1], after};
    std::vector<double> last(sizeOf(shape));
    for (std::size_t i = 0; i < known.size(); ++i) {
        const std::size_t row = (i / after / updates * data[1]) + static_cast<std::size_t>(known[i]);
        last[(row * after) + (i % after)] = static_cast<double>((i / after % updates) + 1);
    }
    return places.table(shape, std::move(last));
}

/// All three have the axes [before, along, after], but `places` may have 1 for the last. Unless the places are
/// known, each is compared with every place of the data.
Term scattered(const Site& site, const Term& data, const Term& places, const Term& updates) {
    const std::string how = site.text("reduction", "none");
    const Shape& shape = data.shape();
    const std::size_t count = updates.shape()[1];
    const auto replacedBy = [&](const Term& last) {
        const Term padded = updates.padded({0, 1, 0, 0, 0, 0}, data.number(0));
        return last.map(Function::NonZero).choose(padded.picked(1, last.expanded(shape)), data);
    };
    if (how == "none" && site.build().isConstant(places)) {
        return replacedBy(lastUpdates(site, shape, places));
    }
    const Term hits = places.as({shape[0], 1, count, places.shape()[2]})
                          .with(Function::Equal, data.counting(shape[1]).along(1, 4));
    const Term spoilt = (places * 0).reduced(Function::Add, {1});  // NaN if a place is out of range
    if (how == "none") {
        const Term last = (hits * (data.counting(count) + 1).along(2, 4)).reduced(Function::Max, {2});
        return replacedBy(last.with(Function::Max, 0).as({shape[0], shape[1], places.shape()[2]})) + spoilt;
    }
    const Term all = updates.as({shape[0], 1, count, shape[2]});
    if (how == "add") {
        return all.with(Function::Keep, hits).reduced(Function::Add, {2}).as(shape) + data + spoilt;
    }
    if (how != "mul" && how != "min" && how != "max") {
        throw InputError("its reduction must be none, add, mul, min or max");
    }
    const Function function = how == "mul" ? Function::Mul : (how == "min" ? Function::Min : Function::Max);
    return hits.choose(all, data.number(neutralOf(function)))
               .reduced(function, {2})
               .as(shape)
               .with(function, data) +
           spoilt;
}

Values lowerScatterElements(const Site& site) {
    const Term x = site.term(0, 1);
    const std::size_t axis = site.axis(0, x.rank(), x.rank());
    Shape shape = x.shape();
    shape[axis] = site.term(1, x.rank()).shape()[axis];
    if (site.input(1).shape != shape || site.input(2).shape != shape) {
        throw InputError(fmt::format("its indices and its updates must both have the shape {}", describe(shape)));
    }
    const Term places = x.counting(x.shape()[axis]).gathered(0, site.term(1).around(axis));
    return {scattered(site, x.around(axis), places, site.term(2).around(axis)).as(x.shape())};
}

Values lowerScatterNd(const Site& site) {
    const Term x = site.term(0, 1);
    const Term indices = site.term(1, 1);
    const std::size_t depth = depthOf(x, indices, 0);
    const std::span all(x.shape());
    const std::size_t lists = sizeOf(indices.shape()) / depth;
    const std::size_t rest = sizeOf(all.subspan(depth));
    const Term places = placesIn(all.first(depth), indices).as({1, lists, 1});
    return {scattered(site, x.as({1, sizeOf(all.first(depth)), rest}), places, site.term(2).as({1, lists, rest}))
                .as(x.shape())};
}

Values lowerOneHot(const Site& site) {
    const Term indices = site.term(0).map(Function::Truncate);
    const std::size_t axis = site.axis(-1, indices.rank() + 1, indices.rank() + 1);
    const Shape depth = lengthsOf(site.knownInput(1));
    if (depth.size() != 1) {
        throw InputError("its depth must be one number");
    }
    Shape shape = indices.shape();
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    const Term places = (indices + (indices.with(Function::Less, 0) * static_cast<double>(depth[0]))).as(shape);
    const Term isHot = places.with(Function::Equal, indices.counting(depth[0]).along(axis, shape.size()));
    return {site.term(2).as({2}).gathered(0, isHot).typed(site.input(2).type)};
}

/// The shape of its result depends on its input, so that must be known.
Values lowerNonZero(const Site& site) {
    const std::vector<double>& values = site.known(0);
    const Value& in = site.input(0, 1);
    const Shape steps = in.steps();
    const auto count = values.size() - static_cast<std::size_t>(std::ranges::count(values, 0));
    std::vector<double> indices;
    indices.reserve(sizeOf(Shape{steps.size(), count}));
    for (std::size_t d = 0; d < steps.size(); ++d) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            indices.insert(indices.end(), values[i] != 0 ? 1 : 0, static_cast<double>(i / steps[d] % in.shape[d]));
        }
    }
    return {site.term(0).table({steps.size(), count}, std::move(indices)).typed(kInt64)};
}

}  // namespace

Operators indexOperators() {
    return {
        {"GatherND", lowerGatherNd, 2, Flow::MovesFirst},
        {"NonZero", lowerNonZero, 1, Flow::Reads},
        {"OneHot", lowerOneHot, 3, Flow::Reads},
        {"ScatterElements", lowerScatterElements, 3},
        {"ScatterND", lowerScatterNd, 3},
    };
}

}  // namespace beambench::inference
