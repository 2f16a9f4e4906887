#pragma once

// Builds a program from values with shapes, and computes at once whatever depends only on constants. All functions
// throw InputError.

#include <initializer_list>
#include <utility>

#include "engine/inference/onnx/graph.hpp"

namespace beambench::inference {

/// A tensor, in row-major order. Values of several shapes may share one.
struct Value {
    std::size_t tensor = 0;
    Shape shape;
    /// A result has a type without a name until its node is done. It then gets that of the node's first input.
    ElementType type{{}};

    [[nodiscard]] Value typed(const ElementType& other) const { return {tensor, shape, other}; }
    [[nodiscard]] Value as(Shape other) const;
    [[nodiscard]] Shape steps() const;
    /// The steps through this value during a loop over the shape `wider`, to which it is broadcast.
    [[nodiscard]] Shape stepsIn(const Shape& wider) const;
};

[[nodiscard]] Shape broadcast(const Shape& a, const Shape& b);
/// The loops over a shape, given the steps of the result and of each source.
[[nodiscard]] std::vector<Loop> loopsOver(const Shape& shape, std::initializer_list<Shape> steps);

class Builder {
public:
    /// Names the node that the following operations come from, for messages.
    void enter(const std::string& node) { node_ = node; }
    /// Says whether the following results are held in doubles, and returns what was said before.
    bool useDoubles(bool wide) { return std::exchange(wide_, wide); }
    /// Whether FP32 may not hold a value's numbers.
    [[nodiscard]] bool needsDoubles(const Value& value) const;

    Value input(const GraphInput& input, const Shape& shape);
    Value constant(const Constant& constant);
    Value scalar(double value) { return constant({{}, {value}}); }
    /// The whole numbers from 0 up to `count`, which is not among them.
    Value counting(std::size_t count);
    /// Makes the tensor for a result that will be computed from those sources.
    Value result(const Shape& shape, std::span<const Value> sources);
    void emit(Operation operation);
    /// Emits an operation whose loops go over a new result of that shape, in order.
    Value compute(const Shape& shape, std::initializer_list<Value> sources, Operation operation);

    Value map(Function function, const Value& a, float alpha = 0);
    Value map(Function function, const Value& a, const Value& b);
    /// Copies a value into the part of `to` that begins at the index `begin`.
    void copy(const Value& from, const Value& to, const Shape& begin);
    /// Copies a value into the whole of `to`, to which it is broadcast.
    void fill(const Value& to, const Value& from);
    /// `loops` go over the shape, in order.
    Value product(const Shape& shape, const Value& a, const Value& b, std::vector<Loop> loops,
                  std::vector<Loop> inner);

    [[nodiscard]] bool isConstant(const Value& value) const {
        return program_.tensors[value.tensor].role == Role::Constant;
    }
    [[nodiscard]] const std::vector<double>& valuesOf(const Value& value) const {
        return program_.tensors[value.tensor].values;
    }

    /// Rounds a constant, which was folded in FP64, as the model's own FP32 would have.
    void round(const Value& value) { roundToFloat(program_.tensors[value.tensor].values); }

    /// Declares an output of the model. Call it after all the nodes.
    void output(const std::string& name, const Value& value);
    [[nodiscard]] Program finish();

private:
    Value add(Role role, const Shape& shape, bool wide = false);

    Program program_;
    std::string node_;
    bool wide_ = false;
    std::size_t constants_ = 0;
    double folded_ = 0;
};

}  // namespace beambench::inference
