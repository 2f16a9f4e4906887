#include "engine/inference/cpu/kernels.hpp"

#include <algorithm>

#include "engine/inference/half.hpp"

// The first two instruction sets add nothing that we use, and SVE's vectors cannot be held in arrays.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/inference/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace beambench::inference::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kPanel>;
using Vector = hn::Vec<Floats>;
constexpr Floats kFloats;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector all(float value) {
    return hn::Set(kFloats, value);
}

/// Highway's exponentials hold only within a range.
HWY_INLINE Vector within(Vector x, float least, float most) {
    return hn::Min(hn::Max(x, all(least)), all(most));
}

HWY_INLINE Vector narrowed(Vector x) {
    const hn::RebindToUnsigned<Floats> words;
    const auto bits = hn::BitCast(words, x);
    const auto rounded = bits + hn::Set(words, 0xFFF) + (hn::ShiftRight<13>(bits) & hn::Set(words, 1));
    return hn::IfThenElse(hn::Abs(x) < all(kLeastNormalHalf),
                          hn::CopySign((hn::Abs(x) + all(0.5F)) - all(0.5F), x),
                          hn::BitCast(kFloats, rounded & hn::Set(words, ~0x1FFFU)));
}

/// Applies a function to numbers that are not NaN.
template <Function Own>
HWY_INLINE Vector unary(Vector x, float alpha) {
    if constexpr (Own == Function::Elu) {
        return hn::IfThenElse(x < all(0), all(alpha) * hn::Expm1(kFloats, within(x, -80, 0)), x);
    } else if constexpr (Own == Function::Sigmoid) {
        return all(1) / (all(1) + hn::Exp(kFloats, within(hn::Neg(x), -80, 100)));
    } else if constexpr (Own == Function::Tanh) {
        return hn::Tanh(kFloats, within(x, -20, 20));
    } else {
        return narrowed(x);
    }
}

/// The functions that apply() has. The others are computed by their formula.
constexpr bool hasVectorForm(Function function) {
    return (function >= Function::Narrow && function <= Function::LeakyRelu) ||
           (function >= Function::Elu && function <= Function::Tanh) || function == Function::Sqrt ||
           (function >= Function::Add && function <= Function::Div);
}

template <Function Own>
HWY_INLINE Vector apply(Vector a, Vector b, float alpha) {
    if constexpr (Own == Function::Relu) {
        return hn::IfThenZeroElse(a < all(0), a);
    } else if constexpr (Own == Function::LeakyRelu) {
        return hn::IfThenElse(a < all(0), all(alpha) * a, a);
    } else if constexpr (Own == Function::Sqrt) {
        return hn::Sqrt(a);
    } else if constexpr (Own == Function::Add) {
        return a + b;
    } else if constexpr (Own == Function::Sub) {
        return a - b;
    } else if constexpr (Own == Function::Mul) {
        return a * b;
    } else if constexpr (Own == Function::Div) {
        return a / b;
    } else {
        return hn::IfThenElse(a == a, unary<Own>(a, alpha),
                              a);  // NOLINT(misc-redundant-expression): false for NaN
    }
}

template <Function Own>
void mapAs(const Mapping& given) {
    const Mapping task = given;  // The compiler knows that no store can change this copy.
    for (std::size_t row = 0; row < task.rows; ++row) {
        if constexpr (hasVectorForm(Own)) {
            for (std::size_t c = 0; c < task.columns; c += kLanes) {
                const Vector a = hn::LoadU(kFloats, task.a[row] + c);
                const Vector b = Own >= Function::Add ? hn::LoadU(kFloats, task.b[row] + c) : a;
                hn::StoreU(apply<Own>(a, b, task.alpha), kFloats, task.result[row] + c);
            }
        } else {
            for (std::size_t c = 0; c < task.columns; ++c) {
                task.result[row][c] =
                    formula(Own, task.alpha, task.a[row][c], Own >= Function::Add ? task.b[row][c] : 0);
            }
        }
    }
}

template <std::size_t... Functions>
void mapAny(const Mapping& task, std::index_sequence<Functions...> /*all*/) {
    std::array{mapAs<static_cast<Function>(Functions)>...}[static_cast<std::size_t>(task.function)](task);
}

void map(const Mapping& task) {
    mapAny(task, std::make_index_sequence<static_cast<std::size_t>(Function::Pow) + 1>());
}

/// Computes one tile of a dense layer, with its sums in registers. Each sum is taken in the order of the inputs,
/// whatever the shape of the tile.
template <std::size_t Height, std::size_t Width>
HWY_NOINLINE void multiplyTile(const Dense& task, std::size_t row, std::size_t column) {
    std::array<std::array<Vector, Width>, Height> sums;
    std::array<const float*, Width> weights{};
#pragma GCC unroll 8
    for (std::size_t w = 0; w < Width; ++w) {
        const std::size_t c = column + (w * kLanes);
        weights[w] = task.weights + (c / kPanel * task.inputs * kPanel) + (c % kPanel);
#pragma GCC unroll 8
        for (std::size_t h = 0; h < Height; ++h) {
            sums[h][w] = hn::LoadU(kFloats, task.bias + c);
        }
    }
    const Rows<const float> in{task.in[row], task.in.step};
    const std::size_t inputs = task.inputs;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < inputs; ++k) {
#pragma GCC unroll 8
        for (std::size_t h = 0; h < Height; ++h) {
            const Vector x = all(in[h][k]);
#pragma GCC unroll 8
            for (std::size_t w = 0; w < Width; ++w) {
                sums[h][w] = hn::MulAdd(x, hn::LoadU(kFloats, weights[w] + (k * kPanel)), sums[h][w]);
            }
        }
    }
    const Rows<float> out{task.out[row] + column, task.out.step};
#pragma GCC unroll 8
    for (std::size_t h = 0; h < Height; ++h) {
#pragma GCC unroll 8
        for (std::size_t w = 0; w < Width; ++w) {
            hn::StoreU(sums[h][w], kFloats, out[h] + (w * kLanes));
        }
    }
}

/// Works column by column, so that a tile's weights stay in the first-level cache for all the rows.
template <std::size_t Height, std::size_t Width>
void multiplyRows(const Dense& task, std::size_t begin, std::size_t end, std::span<const float> upcoming) {
    const std::size_t vectors = groupsOf(task.outputs, kLanes);
    const std::size_t share = groupsOf(upcoming.size(), ((end - begin) / Height * (vectors / Width)) + 1);
    std::size_t fetched = 0;
    for (std::size_t v = 0; v < vectors;) {
        const bool wide = v + Width <= vectors;
        for (std::size_t row = begin; row < end; row += Height) {
            for (const std::size_t until = std::min(fetched + share, upcoming.size()); fetched < until;
                 fetched += kPanel) {
                __builtin_prefetch(&upcoming[fetched], 0, 2);
            }
            (wide ? multiplyTile<Height, Width> : multiplyTile<Height, 1>)(task, row, v * kLanes);
        }
        v += wide ? Width : 1;
    }
}

void multiply(const Dense& task) {
    constexpr std::size_t kHeight = 6;
    constexpr std::size_t kWidth = kLanes == kPanel ? 4 : 2;  // AVX-512 has twice the registers
    const std::size_t whole = task.rows / kHeight * kHeight;
    multiplyRows<kHeight, kWidth>(task, 0, whole, task.upcoming);
    multiplyRows<1, 4>(task, whole, task.rows, {});
}

const char* target() {
    return HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128 ? "no SIMD" : hwy::TargetName(HWY_TARGET);
}

}  // namespace
}  // namespace beambench::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beambench::inference::cpu {

HWY_EXPORT(map);
HWY_EXPORT(multiply);
HWY_EXPORT(target);

void map(const Mapping& task) {
    HWY_DYNAMIC_DISPATCH(map)(task);
}

void multiply(const Dense& task) {
    HWY_DYNAMIC_DISPATCH(multiply)(task);
}

std::string instructionSet() {
    return HWY_DYNAMIC_DISPATCH(target)();
}

}  // namespace beambench::inference::cpu
#endif
