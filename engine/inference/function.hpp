#pragma once

// The GPU's compiler reads this too, and has no standard headers.

namespace beambench::inference {

/// The functions from Add on take two arguments.
enum class Function : unsigned char {
    Copy,
    Relu,
    LeakyRelu,
    Elu,
    Sigmoid,
    Tanh,
    Sqrt,
    Truncate,
    NonZero,
    Narrow,
    Add,
    Sub,
    Mul,
    Div
};

}  // namespace beambench::inference
