#pragma once

// The functions of single numbers, with the one definition that all backends use. A backend may have a faster
// form of some.

// The GPU's compiler reads this too. It has the mathematical functions built in, and no standard headers.
#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#ifdef __CUDACC__
#define BEAMBENCH_FORMULA __device__ __forceinline__
#else
#define BEAMBENCH_FORMULA [[gnu::always_inline]] inline
#endif

namespace beambench::inference {

/// The order matters: see the functions below. From Add on, they take two arguments.
enum class Function : unsigned char {
    Copy,
    Narrow,  ///< rounds as FP16 does, which each backend does in its own way
    Relu,
    LeakyRelu,
    Abs,

    Truncate,
    Floor,
    Ceil,
    Round,
    Sign,
    NonZero,
    IsNan,
    /// Wraps an integer round as a type of `alpha` bits does; a signed type has a negative `alpha`. Gives NaN
    /// beyond 2^53, where a double no longer holds every integer.
    Wrap,

    Elu,
    Sigmoid,
    Tanh,
    Softplus,
    Gelu,
    Sqrt,
    Exp,
    Log,
    Erf,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Asinh,
    Acosh,
    Atanh,

    Add,
    Sub,
    Mul,
    Div,
    Min,
    Max,
    PRelu,
    Keep,  ///< a where b is not 0, and 0 elsewhere, even if a is not finite there

    Less,
    LessOrEqual,
    Equal,
    Compare,  ///< 0 if a < b, 1 if they are equal, 2 if a > b, and 3 if one is NaN
    Remainder,
    Pow
};

#ifndef __CUDACC__
/// Whether the least change of an argument can change the result by a whole step.
[[nodiscard]] constexpr bool jumps(Function function) {
    return (function >= Function::Truncate && function <= Function::NonZero) ||
           (function >= Function::Less && function <= Function::Remainder);
}

/// Whether it takes tens of instructions.
[[nodiscard]] constexpr bool isLong(Function function) {
    return (function >= Function::Elu && function < Function::Add) || function >= Function::Remainder;
}
#endif

namespace formulas {

#ifndef __CUDACC__
using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh, std::ceil, std::cos, std::cosh,
    std::erf, std::erfc, std::exp, std::exp2, std::expm1, std::fabs, std::floor, std::fmod, std::isnan, std::log,
    std::log1p, std::pow, std::rint, std::sin, std::sinh, std::sqrt, std::tan, std::tanh, std::trunc;
#endif

template <class Number>
BEAMBENCH_FORMULA Number wrapped(Number a, Number bits) {
    constexpr auto kFirstInexact = static_cast<Number>(0x1p53);
    const Number period = exp2(fabs(bits));
    const Number inRange = a - (period * floor((a + (bits < 0 ? period / 2 : 0)) / period));
    return fabs(a) < kFirstInexact && inRange < kFirstInexact ? inRange : sqrt(Number{-1});
}

template <class Number>
BEAMBENCH_FORMULA Number unary(Function function, Number alpha, Number a) {
    constexpr auto kRootOfHalf = static_cast<Number>(0.70710678118654752);
    switch (function) {
        case Function::Relu:
            return a < 0 ? 0 : a;
        case Function::LeakyRelu:
            return a < 0 ? alpha * a : a;
        case Function::Abs:
            return fabs(a);
        case Function::Truncate:
            return trunc(a);
        case Function::Floor:
            return floor(a);
        case Function::Ceil:
            return ceil(a);
        case Function::Round:
            return rint(a);
        case Function::Sign:
            return a < 0 ? -1 : (a > 0 ? 1 : a);
        case Function::NonZero:
            return a != 0 ? 1 : 0;
        case Function::IsNan:
            return isnan(a) ? 1 : 0;
        case Function::Wrap:
            return wrapped(a, alpha);
        case Function::Elu:
            return a < 0 ? alpha * expm1(a) : a;
        case Function::Sigmoid:
            return 1 / (1 + exp(-a));
        case Function::Tanh:
            return tanh(a);
        case Function::Softplus:
            return (a > 0 ? a : 0) + log1p(exp(-fabs(a)));
        case Function::Gelu:
            return a / 2 * erfc(-a * kRootOfHalf);
        case Function::Sqrt:
            return sqrt(a);
        case Function::Exp:
            return exp(a);
        case Function::Log:
            return log(a);
        case Function::Erf:
            return erf(a);
        case Function::Sin:
            return sin(a);
        case Function::Cos:
            return cos(a);
        case Function::Tan:
            return tan(a);
        case Function::Asin:
            return asin(a);
        case Function::Acos:
            return acos(a);
        case Function::Atan:
            return atan(a);
        case Function::Sinh:
            return sinh(a);
        case Function::Cosh:
            return cosh(a);
        case Function::Asinh:
            return asinh(a);
        case Function::Acosh:
            return acosh(a);
        case Function::Atanh:
            return atanh(a);
        default:
            return a;
    }
}

/// Min and Max pass NaN on, from either side.
template <class Number>
BEAMBENCH_FORMULA Number binary(Function function, Number a, Number b) {
    switch (function) {
        case Function::Add:
            return a + b;
        case Function::Sub:
            return a - b;
        case Function::Mul:
            return a * b;
        case Function::Div:
            return a / b;
        case Function::Min:
            return a < b || isnan(a) ? a : b;
        case Function::Max:
            return a > b || isnan(a) ? a : b;
        case Function::PRelu:
            return a < 0 ? a * b : a;
        case Function::Keep:
            return b != 0 ? a : 0;
        case Function::Less:
            return a < b ? 1 : 0;
        case Function::LessOrEqual:
            return a <= b ? 1 : 0;
        case Function::Equal:
            return a == b ? 1 : 0;
        case Function::Compare:
            return static_cast<Number>(3 - (a <= b ? 2 : 0) - (a < b || a > b ? 1 : 0));
        case Function::Remainder:
            return fmod(a, b);
        default:
            return pow(a, b);
    }
}

}  // namespace formulas

template <class Number>
BEAMBENCH_FORMULA Number formula(Function function, Number alpha, Number a, Number b) {
    return function >= Function::Add ? formulas::binary(function, a, b) : formulas::unary(function, alpha, a);
}

}  // namespace beambench::inference
