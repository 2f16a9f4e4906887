#include "engine/inference/cpu/kernels.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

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

HWY_INLINE auto isNumber(Vector x) {
    return x == x;  // NOLINT(misc-redundant-expression): false for NaN
}

template <class Mask>
HWY_INLINE Vector truthOf(Mask holds) {
    return hn::IfThenElseZero(holds, all(1));
}

HWY_INLINE Vector exponential(Vector x) {
    return hn::Exp(kFloats, within(x, -105, 100));
}

/// The highest power comes first.
template <std::size_t Count>
HWY_INLINE Vector polynomial(Vector x, const std::array<float, Count>& coefficients) {
    Vector sum = all(coefficients[0]);
    for (std::size_t i = 1; i < Count; ++i) {
        sum = hn::MulAdd(sum, x, all(coefficients[i]));
    }
    return sum;
}

/// erfc(|x|), within 2e-7: formula 7.1.26 of Abramowitz and Stegun.
HWY_INLINE Vector tailOf(Vector x) {
    constexpr std::array kCoefficients{1.061405429F, -1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F};
    const Vector t = all(1) / hn::MulAdd(hn::Abs(x), all(0.3275911F), all(1));
    return polynomial(t, kCoefficients) * t * exponential(hn::Neg(x * x));
}

/// Applies a function to numbers that are not NaN.
template <Function Own>
HWY_INLINE Vector ofNumbers(Vector x, float alpha) {
    if constexpr (Own == Function::Elu) {
        return hn::IfThenElse(x < all(0), all(alpha) * hn::Expm1(kFloats, within(x, -80, 0)), x);
    } else if constexpr (Own == Function::Sigmoid) {
        return all(1) / (all(1) + exponential(hn::Neg(x)));
    } else if constexpr (Own == Function::Tanh) {
        return hn::Tanh(kFloats, within(x, -20, 20));
    } else if constexpr (Own == Function::Softplus) {
        return hn::ZeroIfNegative(x) + hn::Log1p(kFloats, exponential(hn::Neg(hn::Abs(x))));
    } else if constexpr (Own == Function::Exp) {
        return exponential(x);
    } else if constexpr (Own == Function::Erf) {
        // Near 0, the difference from 1 would lose its digits, so the Taylor series serves there.
        constexpr std::array kSeries{-1.0F / 42, 1.0F / 10, -1.0F / 3, 1.0F};
        return hn::IfThenElse(hn::Abs(x) < all(0.25F),
                              polynomial(x * x, kSeries) * x * all(2 * std::numbers::inv_sqrtpi_v<float>),
                              hn::CopySign(all(1) - tailOf(x), x));
    } else if constexpr (Own == Function::Gelu) {
        const Vector tail = all(0.5F) * tailOf(x * all(1 / std::numbers::sqrt2_v<float>));
        return x * hn::IfThenElse(x < all(0), tail, all(1) - tail);
    } else {
        return narrowed(x);
    }
}

/// The functions that apply() has. The others are computed by their formula.
constexpr bool hasVectorForm(Function function) {
    return function <= Function::Round || (function >= Function::Elu && function <= Function::Exp) ||
           function == Function::Erf || (function >= Function::Add && function <= Function::Compare);
}

template <Function Own>
HWY_INLINE Vector unary(Vector a, float alpha) {
    if constexpr (Own == Function::Copy) {
        return a;
    } else if constexpr (Own == Function::Relu) {
        return hn::IfThenZeroElse(a < all(0), a);
    } else if constexpr (Own == Function::LeakyRelu) {
        return hn::IfThenElse(a < all(0), all(alpha) * a, a);
    } else if constexpr (Own == Function::Abs) {
        return hn::Abs(a);
    } else if constexpr (Own == Function::Truncate) {
        return hn::Trunc(a);
    } else if constexpr (Own == Function::Floor) {
        return hn::Floor(a);
    } else if constexpr (Own == Function::Ceil) {
        return hn::Ceil(a);
    } else if constexpr (Own == Function::Round) {
        return hn::Round(a);
    } else if constexpr (Own == Function::Sqrt) {
        return hn::Sqrt(a);
    } else {
        return hn::IfThenElse(isNumber(a), ofNumbers<Own>(a, alpha), a);
    }
}

template <Function Own>
HWY_INLINE Vector binary(Vector a, Vector b) {
    if constexpr (Own == Function::Add) {
        return a + b;
    } else if constexpr (Own == Function::Sub) {
        return a - b;
    } else if constexpr (Own == Function::Mul) {
        return a * b;
    } else if constexpr (Own == Function::Div) {
        return a / b;
    } else if constexpr (Own == Function::Min || Own == Function::Max) {
        return hn::IfThenElse(hn::AndNot(Own == Function::Min ? a < b : a > b, isNumber(a)), b, a);
    } else if constexpr (Own == Function::PRelu) {
        return hn::IfThenElse(a < all(0), a * b, a);
    } else if constexpr (Own == Function::Keep) {
        return hn::IfThenZeroElse(b == all(0), a);
    } else if constexpr (Own == Function::Less) {
        return truthOf(a < b);
    } else if constexpr (Own == Function::LessOrEqual) {
        return truthOf(a <= b);
    } else if constexpr (Own == Function::Equal) {
        return truthOf(a == b);
    } else {
        return all(3) - (all(2) * truthOf(a <= b)) - truthOf(hn::Or(a<b, a> b));
    }
}

template <Function Own>
HWY_INLINE Vector apply(Vector a, Vector b, float alpha) {
    if constexpr (Own >= Function::Add) {
        return binary<Own>(a, b);
    } else {
        return unary<Own>(a, alpha);
    }
}

/// Reads and writes up to a vector of numbers that are `step` apart, and touches no others.
class Access {
public:
    Access(std::size_t step, std::size_t columns)
        : step_(step),
          count_(std::min(columns, kLanes)),
          way_(step == 0 || (step <= 2 && count_ == kLanes) ? step : kScattered) {
        const hn::RebindToSigned<Floats> indices;
        indices_ = hn::Min(hn::Iota(indices, 0), hn::Set(indices, static_cast<std::int32_t>(count_ - 1))) *
                   hn::Set(indices, static_cast<std::int32_t>(step));
    }

    [[nodiscard]] HWY_INLINE Vector load(const float* row, std::size_t column) const {
        if (HWY_LIKELY(way_ == 1)) {
            return hn::LoadU(kFloats, row + column);
        }
        if (way_ == 0) {
            return all(*row);
        }
        const float* from = row + (column * step_);
#if HWY_TARGET != HWY_SCALAR
        if (way_ == 2) {
            const Vector low = hn::LoadU(kFloats, from);
            const Vector high = hn::LoadU(kFloats, from + kLanes - 1);
            return hn::ConcatUpperLower(kFloats, hn::ConcatOdd(kFloats, high, high),
                                        hn::ConcatEven(kFloats, low, low));
        }
#endif
        return hn::GatherIndex(kFloats, from, indices_);
    }

    HWY_INLINE void store(Vector values, float* row, std::size_t column) const {
        if (HWY_LIKELY(way_ == 1)) {
            hn::StoreU(values, kFloats, row + column);
            return;
        }
        std::array<float, kLanes> lanes{};
        hn::StoreU(values, kFloats, lanes.data());
        for (std::size_t i = 0; i < count_; ++i) {
            row[(column + i) * step_] = lanes[i];
        }
    }

private:
    static constexpr std::size_t kScattered = 3;

    std::size_t step_;
    std::size_t count_;
    std::size_t way_;  ///< the step if there is a fast way for it, or else kScattered
    hn::Vec<hn::RebindToSigned<Floats>> indices_;
};

/// Where the vector for `column` begins. The last vector of a row overlaps the one before it.
HWY_INLINE std::size_t startOf(std::size_t column, std::size_t columns) {
    return std::min(column, std::max(columns, kLanes) - kLanes);
}

template <Function Own>
void mapAs(const Mapping& given) {
    const Mapping task = given;  // The compiler knows that no store can change this copy.
    if constexpr (hasVectorForm(Own)) {
        const Access a(task.a.columnStep, task.columns);
        const Access b(task.b.columnStep, task.columns);
        const Access result(task.result.columnStep, task.columns);
        for (std::size_t row = 0; row < task.rows; ++row) {
            for (std::size_t column = 0; column < task.columns; column += kLanes) {
                const std::size_t c = startOf(column, task.columns);
                const Vector x = a.load(task.a[row], c);
                result.store(apply<Own>(x, Own >= Function::Add ? b.load(task.b[row], c) : x, task.alpha),
                             task.result[row], c);
            }
        }
    } else {
        for (std::size_t row = 0; row < task.rows; ++row) {
            for (std::size_t c = 0; c < task.columns; ++c) {
                task.result[row][c * task.result.columnStep] =
                    formula(Own, task.alpha, task.a[row][c * task.a.columnStep],
                            Own >= Function::Add ? task.b[row][c * task.b.columnStep] : 0);
            }
        }
    }
}

template <std::size_t... Functions>
void mapAny(const Mapping& task, std::index_sequence<Functions...> /*all*/) {
    static constexpr std::array kAll{mapAs<static_cast<Function>(Functions)>...};
    kAll[static_cast<std::size_t>(task.function)](task);
}

void map(const Mapping& task) {
    mapAny(task, std::make_index_sequence<static_cast<std::size_t>(Function::Pow) + 1>());
}

/// Combines `count` vectors in pieces, so that a long sum loses few digits.
template <Function Own, class Load>
HWY_INLINE Vector combined(Vector sum, std::size_t count, const Load& load) {
    constexpr std::size_t kPiece = 256;
    for (std::size_t first = 0; first < count; first += kPiece) {
        Vector piece = load(first);
        for (std::size_t i = first + 1; i < std::min(first + kPiece, count); ++i) {
            piece = binary<Own>(piece, load(i));
        }
        sum = binary<Own>(sum, piece);
    }
    return sum;
}

/// Gives one result of a reduction with long runs.
template <Function Own>
HWY_INLINE float alongRuns(const Reduction& task, const float* from) {
    const std::size_t whole = task.run / kLanes;
    const auto repeated = hn::FirstN(kFloats, kLanes - (task.run % kLanes));
    Vector sum = all(task.start);
    for (const std::uint32_t offset : task.offsets) {
        const float* run = from + offset;
        sum = combined<Own>(sum, whole,
                            [&](std::size_t i) HWY_ATTR { return hn::LoadU(kFloats, run + (i * kLanes)); });
        sum = hn::IfThenElse(repeated, sum, binary<Own>(sum, hn::LoadU(kFloats, run + task.run - kLanes)));
    }
    if constexpr (Own == Function::Add) {
        return hn::GetLane(hn::SumOfLanes(kFloats, sum));
    } else if constexpr (Own == Function::Mul) {
        std::array<float, kLanes> lanes{};
        hn::StoreU(sum, kFloats, lanes.data());
        return std::accumulate(lanes.begin(), lanes.end(), 1.0F, std::multiplies());
    } else {
        const Vector extreme = Own == Function::Min ? hn::MinOfLanes(kFloats, sum) : hn::MaxOfLanes(kFloats, sum);
        return hn::AllTrue(kFloats, isNumber(sum)) ? hn::GetLane(extreme) : NAN;
    }
}

template <Function Own>
void reduceAs(const Reduction& given) {
    const Reduction task = given;
    const Access a(task.a.columnStep, task.columns);
    const Access result(task.result.columnStep, task.columns);
    for (std::size_t row = 0; row < task.rows; ++row) {
        for (std::size_t c = 0; task.run > 1 && c < task.columns; ++c) {
            task.result[row][c * task.result.columnStep] =
                alongRuns<Own>(task, task.a[row] + (c * task.a.columnStep));
        }
        for (std::size_t column = 0; task.run == 1 && column < task.columns; column += kLanes) {
            const std::size_t c = startOf(column, task.columns);
            const auto load = [&](std::size_t i) HWY_ATTR { return a.load(task.a[row] + task.offsets[i], c); };
            result.store(combined<Own>(all(task.start), task.offsets.size(), load), task.result[row], c);
        }
    }
}

void reduce(const Reduction& task) {
    switch (task.function) {
        case Function::Mul:
            return reduceAs<Function::Mul>(task);
        case Function::Min:
            return reduceAs<Function::Min>(task);
        case Function::Max:
            return reduceAs<Function::Max>(task);
        default:
            return reduceAs<Function::Add>(task);
    }
}

/// Computes one tile of a dense layer, with its sums in registers. Each sum is taken in the order of the inputs,
/// whatever the shape of the tile.
template <std::size_t Height, std::size_t Width>
HWY_NOINLINE void multiplyTile(const Dense& task, std::size_t row, std::size_t column) {
    std::array<std::array<Vector, Width>, Height> sums;
    std::array<const float*, Width> weights{};
#pragma GCC unroll 8
    for (std::size_t w = 0; w < Width; ++w) {
        // A tile that is wider than a vector begins with a panel.
        const std::size_t own = w * kLanes;
        weights[w] = task.weights.first + (((column / kPanel) + (own / kPanel)) * task.weights.columnStep) +
                     (column % kPanel) + (own % kPanel);
        const Vector bias = task.bias != nullptr ? hn::LoadU(kFloats, task.bias + column + own) : all(0);
#pragma GCC unroll 8
        for (std::size_t h = 0; h < Height; ++h) {
            sums[h][w] = bias;
        }
    }
    const Rows<const float> in{task.in[row], task.in.step};
    const std::size_t inputs = task.inputs;
    const std::size_t step = task.weights.step;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < inputs; ++k) {
#pragma GCC unroll 8
        for (std::size_t h = 0; h < Height; ++h) {
            const Vector x = all(in[h][k]);
#pragma GCC unroll 8
            for (std::size_t w = 0; w < Width; ++w) {
                sums[h][w] = hn::MulAdd(x, hn::LoadU(kFloats, weights[w] + (k * step)), sums[h][w]);
            }
        }
    }
    const Rows<float> out{task.out[row] + column, task.out.step};
    const Vector least = all(task.rectifies ? 0 : -HUGE_VALF);
#pragma GCC unroll 8
    for (std::size_t h = 0; h < Height; ++h) {
#pragma GCC unroll 8
        for (std::size_t w = 0; w < Width; ++w) {
            hn::StoreU(hn::IfThenZeroElse(sums[h][w] < least, sums[h][w]), kFloats, out[h] + (w * kLanes));
        }
    }
}

/// Works column by column, so that a tile's weights stay in the first-level cache for all the rows.
template <std::size_t Height, std::size_t Width>
void multiplyRows(const Dense& task, std::size_t begin, std::size_t end, std::span<const float> upcoming) {
    const std::size_t vectors = begin < end ? groupsOf(task.outputs, kLanes) : 0;
    const std::size_t share = groupsOf(upcoming.size(), ((end - begin) / Height * (vectors / Width)) + 1);
    std::size_t fetched = 0;
    for (std::size_t v = 0; v < vectors;) {
        const std::size_t width = v + Width <= vectors ? Width : std::min<std::size_t>(vectors - v, 2);
        const auto tile = width == Width ? multiplyTile<Height, Width>
                                         : (width == 2 ? multiplyTile<Height, 2> : multiplyTile<Height, 1>);
        for (std::size_t row = begin; row < end; row += Height) {
            for (const std::size_t until = std::min(fetched + share, upcoming.size()); fetched < until;
                 fetched += kPanel) {
                __builtin_prefetch(&upcoming[fetched], 0, 2);
            }
            tile(task, row, v * kLanes);
        }
        v += width;
    }
}

void multiply(const Dense& task) {
    constexpr std::size_t kWidth = kLanes == kPanel ? 4 : 2;  // AVX-512 has twice the registers
    // Tiles of four rows still keep the processor busy, so they take what tiles of six would leave.
    std::size_t sixes = task.rows / 6 * 6;
    sixes -= sixes > 0 && task.rows % 6 / 2 == 1 ? 6 : 0;
    const std::size_t fours = sixes + ((task.rows - sixes) / 4 * 4);
    multiplyRows<6, kWidth>(task, 0, sixes, task.upcoming);
    multiplyRows<4, kWidth>(task, sixes, fours, {});
    multiplyRows<1, 8>(task, fours, task.rows, {});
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
HWY_EXPORT(reduce);
HWY_EXPORT(multiply);
HWY_EXPORT(target);

void map(const Mapping& task) {
    HWY_DYNAMIC_DISPATCH(map)(task);
}

void reduce(const Reduction& task) {
    HWY_DYNAMIC_DISPATCH(reduce)(task);
}

void multiply(const Dense& task) {
    HWY_DYNAMIC_DISPATCH(multiply)(task);
}

std::string instructionSet() {
    return HWY_DYNAMIC_DISPATCH(target)();
}

}  // namespace beambench::inference::cpu
#endif
