#pragma once

// Makes a program from shaped values, and folds whatever depends on constants alone. All throw InputError.

#include <initializer_list>

#include "engine/inference/onnx/graph.hpp"

namespace beambench::inference {

/// A tensor, in row-major order. Values of several shapes may share one.
struct Value {
    std::size_t tensor = 0;
    Shape shape;
    bool integer = false;

    [[nodiscard]] Value as(Shape other) const;
    [[nodiscard]] Shape steps() const;
    /// For a walk over `wider`, to which it is broadcast.
    [[nodiscard]] Shape stepsIn(const Shape& wider) const;
};

[[nodiscard]] Shape broadcast(const Shape& a, const Shape& b);
/// The steps are of the result and the sources.
[[nodiscard]] std::vector<Loop> loopsOver(const Shape& shape, std::initializer_list<Shape> steps);

class Builder {
public:
    /// What is made from now on is that node's.
    void enter(const std::string& node) { node_ = node; }

    Value input(const GraphInput& input, const Shape& shape);
    Value constant(const Constant& constant);
    Value scalar(double value) { return constant({{}, {value}}); }
    /// Room for what will be made from those sources.
    Value result(const Shape& shape, std::span<const Value> sources);
    void emit(Operation operation);

    Value map(Function function, const Value& a, float alpha = 0);
    Value map(Function function, const Value& a, const Value& b);
    /// Into the part of `to` that begins at that index.
    void copy(const Value& from, const Value& to, const Shape& begin);
    void fill(const Value& to, double value);
    /// `loops` go over the shape, in order.
    Value product(const Shape& shape, const Value& a, const Value& b, std::vector<Loop> loops,
                  std::vector<Loop> inner);

    [[nodiscard]] bool isConstant(const Value& value) const {
        return program_.tensors[value.tensor].role == Role::Constant;
    }
    [[nodiscard]] const std::vector<double>& valuesOf(const Value& value) const {
        return program_.tensors[value.tensor].values;
    }

    /// After all the nodes.
    void output(const std::string& name, const Value& value);
    [[nodiscard]] Program finish();

private:
    Value add(Role role, const Shape& shape, bool integer);

    Program program_;
    std::string node_;
    std::size_t constants_ = 0;
    double folded_ = 0;
};

}  // namespace beambench::inference
