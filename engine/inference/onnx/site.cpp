#include "engine/inference/onnx/site.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::inference {
namespace {

/// Clamps a value to a range that is far beyond every limit, but safe to add and to multiply.
std::int64_t bounded(double value) {
    constexpr double kFar = 1 << 30;
    return static_cast<std::int64_t>(std::clamp(value, -kFar, kFar));
}

std::vector<std::int64_t> bounded(const std::vector<double>& values) {
    std::vector<std::int64_t> integers(values.size());
    std::ranges::transform(values, integers.begin(), [](double value) { return bounded(value); });
    return integers;
}

}  // namespace

const Value& Site::input(std::size_t index, std::size_t leastRank) const {
    const std::optional<Value>* value = index < inputs_.size() ? &inputs_[index] : nullptr;
    if (value == nullptr || !value->has_value()) {
        throw InputError(fmt::format("its input {} is missing", index));
    }
    const Value& own = **value;
    if (own.shape.size() < leastRank) {
        throw InputError(fmt::format("its input {} is {}, but must have at least {} axes", index,
                                     describe(own.shape), leastRank));
    }
    return own;
}

const std::vector<double>& Site::known(std::size_t index) const {
    if (!builder_.isConstant(input(index))) {
        throw InputError(fmt::format("its input {} must not depend on the data", index));
    }
    return builder_.valuesOf(input(index));
}

std::vector<std::int64_t> Site::knownInput(std::size_t index) const {
    if (known(index).size() > kMaxNodes) {
        throw InputError(fmt::format("its input {} lists {} numbers, and the limit is {}", index,
                                     known(index).size(), kMaxNodes));
    }
    return bounded(known(index));
}

double Site::knownNumber(std::size_t index) const {
    if (known(index).size() != 1) {
        throw InputError(fmt::format("its input {} must be one number", index));
    }
    return known(index).front();
}

std::vector<std::int64_t> Site::list(const std::string& attribute, std::size_t index) const {
    if (has(attribute)) {
        return integers(attribute);
    }
    return hasInput(index) ? knownInput(index) : std::vector<std::int64_t>();
}

template <class T>
const T& Site::get(const std::string& attribute, std::optional<T> Attribute::* member, const char* kind) const {
    if (!has(attribute)) {
        throw InputError(fmt::format("its attribute {} is missing", attribute));
    }
    const std::optional<T>& value = node_.attributes.at(attribute).*member;
    if (!value) {
        throw InputError(fmt::format("its attribute {} must be {}", attribute, kind));
    }
    return *value;
}

std::vector<double> Site::numbers(const std::string& attribute) const {
    return get(attribute, &Attribute::numbers, "made of numbers");
}

std::vector<std::int64_t> Site::integers(const std::string& attribute) const {
    return bounded(numbers(attribute));
}

double Site::number(const std::string& attribute, std::optional<double> usual) const {
    const std::vector<double> all = usual && !has(attribute) ? std::vector{*usual} : numbers(attribute);
    if (all.size() != 1) {
        throw InputError(fmt::format("its attribute {} must be one number", attribute));
    }
    return all.front();
}

std::int64_t Site::integer(const std::string& attribute, std::optional<double> usual) const {
    return bounded(number(attribute, usual));
}

Shape Site::sizes(const std::string& attribute, const Shape& usual, std::size_t least) const {
    if (!has(attribute)) {
        return usual;
    }
    const std::vector<std::int64_t> all = integers(attribute);
    if (all.size() != usual.size() || std::ranges::any_of(all, [&](auto n) { return std::cmp_less(n, least); })) {
        throw InputError(
            fmt::format("its attribute {} must be {} numbers of at least {}", attribute, usual.size(), least));
    }
    return {all.begin(), all.end()};
}

std::string Site::text(const std::string& attribute, const std::string& usual) const {
    return has(attribute) ? get(attribute, &Attribute::text, "a text") : usual;
}

const std::vector<std::string>& Site::texts(const std::string& attribute) const {
    return get(attribute, &Attribute::texts, "a list of texts");
}

const Constant& Site::tensor(const std::string& attribute) const {
    return get(attribute, &Attribute::tensor, "a tensor");
}

std::size_t Site::axis(std::optional<double> usual, std::size_t rank, std::size_t end) const {
    return axisOf(integer("axis", usual), rank, end);
}

std::size_t axisOf(std::int64_t given, std::size_t rank, std::size_t end) {
    const std::int64_t axis = given < 0 ? given + static_cast<std::int64_t>(rank) : given;
    if (axis < 0 || std::cmp_greater_equal(axis, end)) {
        throw InputError(fmt::format("its axis is {}, but its input has {} axes", given, rank));
    }
    return static_cast<std::size_t>(axis);
}

Shape axesOf(std::span<const std::int64_t> given, std::size_t rank) {
    Shape axes;
    for (const std::int64_t own : given) {
        const std::size_t axis = axisOf(own, rank, rank);
        if (std::ranges::count(axes, axis) > 0) {
            throw InputError(fmt::format("it names the axis {} twice", axis));
        }
        axes.push_back(axis);
    }
    return axes;
}

Shape lengthsOf(std::span<const std::int64_t> given) {
    if (std::ranges::any_of(given, [](std::int64_t length) { return length < 0; })) {
        throw InputError(
            fmt::format("it asks for the lengths [{}], but none may be negative", fmt::join(given, ", ")));
    }
    return {given.begin(), given.end()};
}

}  // namespace beambench::inference
