#pragma once

// Values with their builder, so that an operator can be written as its formula. Everything throws InputError.

#include "engine/inference/onnx/builder.hpp"

namespace beambench::inference {

class Term {
public:
    Term(Builder& builder, Value value) : builder_(&builder), value_(std::move(value)) {}

    operator const Value&() const { return value_; }
    [[nodiscard]] const Shape& shape() const { return value_.shape; }
    [[nodiscard]] std::size_t rank() const { return value_.shape.size(); }
    [[nodiscard]] const ElementType& type() const { return value_.type; }

    /// Constants of the same builder.
    [[nodiscard]] Term number(double value) const { return of(builder_->scalar(value)); }
    [[nodiscard]] Term table(Shape shape, std::vector<double> values) const;
    [[nodiscard]] Term counting(std::size_t count) const { return of(builder_->counting(count)); }

    [[nodiscard]] Term as(Shape shape) const { return of(value_.as(std::move(shape))); }
    [[nodiscard]] Term typed(const ElementType& type) const { return of(value_.typed(type)); }
    /// Reshapes a list so that it is broadcast along that axis of a tensor of that rank.
    [[nodiscard]] Term along(std::size_t axis, std::size_t rank) const;
    /// Reshapes to three axes: all those before the given one, that one, and all those after it.
    [[nodiscard]] Term around(std::size_t axis) const;

    [[nodiscard]] Term map(Function function, double alpha = 0) const {
        return of(builder_->map(function, value_, static_cast<float>(alpha)));
    }
    [[nodiscard]] Term with(Function function, const Term& b) const {
        return of(builder_->map(function, value_, b.value_));
    }
    [[nodiscard]] Term with(Function function, double b) const { return with(function, number(b)); }
    [[nodiscard]] Term clipped(double least, double most) const {
        return with(Function::Max, least).with(Function::Min, most);
    }
    /// `a` where this truth value holds, and `b` elsewhere.
    [[nodiscard]] Term choose(const Term& a, const Term& b) const;

    /// A matrix product over the last two axes of each. The axes before them are broadcast.
    [[nodiscard]] Term times(const Term& b, bool turnB = false, bool turnThis = false) const;
    /// Combines the numbers along those axes by Add, Mul, Min or Max. The axes stay, with a length of 1.
    [[nodiscard]] Term reduced(Function function, const Shape& axes) const;
    /// The same for any loops, which go over `shape`.
    [[nodiscard]] Term reduced(Function function, const Shape& shape, std::vector<Loop> loops,
                               std::vector<Loop> inner) const;
    [[nodiscard]] Term mean(const Shape& axes) const;
    [[nodiscard]] Term softmax(std::size_t axis) const;
    /// The place of the first or last of the largest numbers along an axis, which stays with a length of 1.
    [[nodiscard]] Term argMax(std::size_t axis, bool last = false) const;

    [[nodiscard]] Term expanded(const Shape& shape) const;
    [[nodiscard]] Term transposed(const Shape& order) const;
    /// Takes `count` places along an axis, from `first` on and `step` apart.
    [[nodiscard]] Term sliced(std::size_t axis, std::size_t first, std::size_t count, std::size_t step = 1) const;
    /// `pads` has the places to add before each axis, and then those after each.
    [[nodiscard]] Term padded(const Shape& pads, const Term& filler) const;
    /// Replaces an axis by the axes of `indices`, which name places along it.
    [[nodiscard]] Term gathered(std::size_t axis, const Term& indices) const;
    /// Gives a number for each index. The index names its place along `axis`, and the index's own place gives the
    /// others.
    [[nodiscard]] Term picked(std::size_t axis, const Term& indices) const;
    [[nodiscard]] static Term joined(std::span<const Term> parts, std::size_t axis);

private:
    [[nodiscard]] Term of(Value value) const { return {*builder_, std::move(value)}; }
    [[nodiscard]] Term gather(std::size_t axis, const Term& indices, const Shape& shape, const Shape& ownSteps,
                              const Shape& indexSteps) const;

    Builder* builder_;
    Value value_;
};

/// `b` is a Term or a number.
template <class B>
Term operator+(const Term& a, const B& b) {
    return a.with(Function::Add, b);
}
template <class B>
Term operator-(const Term& a, const B& b) {
    return a.with(Function::Sub, b);
}
template <class B>
Term operator*(const Term& a, const B& b) {
    return a.with(Function::Mul, b);
}
template <class B>
Term operator/(const Term& a, const B& b) {
    return a.with(Function::Div, b);
}
inline Term operator-(double a, const Term& b) {
    return b.number(a) - b;
}

/// The number with which Add, Mul, Min or Max leaves any other as it is.
[[nodiscard]] float neutralOf(Function function);

/// The axes from `first` up to `end`, which is not among them.
[[nodiscard]] Shape axesFrom(std::size_t first, std::size_t end);

}  // namespace beambench::inference
