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
        // A rational function that was fitted to tanh from 0 to 9, where that reaches 1. It is right within 4e-7.
        constexpr std::array kAbove{1.34198253e-08F, 2.0661264e-05F, 0.00349899614F, 0.133839801F, 1.0F};
        constexpr std::array kBelow{7.80473044e-07F, 0.000329103845F, 0.0258902069F, 0.46717301F, 1.0F};
        const Vector near = within(x, -9, 9);
        return within(near * polynomial(near * near, kAbove) / polynomial(near * near, kBelow), -1, 1);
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

/// Every other number of a stretch, from its first vector and from the one that ends with its last number.
HWY_INLINE Vector everyOther(Vector low, [[maybe_unused]] Vector high) {
#if HWY_TARGET == HWY_SCALAR
    return low;
#else
    return hn::ConcatUpperLower(kFloats, hn::ConcatOdd(kFloats, high, high), hn::ConcatEven(kFloats, low, low));
#endif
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
        if (way_ == 2) {
            return everyOther(hn::LoadU(kFloats, from), hn::LoadU(kFloats, from + kLanes - 1));
        }
#if HWY_TARGET != HWY_SCALAR && !HWY_MEM_OPS_MIGHT_FAULT
        if (step_ <= 2) {
            const std::size_t reach = ((count_ - 1) * step_) + 1;
            const Vector low = hn::MaskedLoad(hn::FirstN(kFloats, reach), kFloats, from);
            const auto beyond = hn::FirstN(kFloats, std::max(reach, kLanes) - kLanes);
            return step_ == 1 ? low : hn::ConcatEven(kFloats, hn::MaskedLoad(beyond, kFloats, from + kLanes), low);
        }
#endif
        return hn::GatherIndex(kFloats, from, indices_);
    }

    HWY_INLINE void store(Vector values, float* row, std::size_t column) const {
        if (HWY_LIKELY(way_ == 1)) {
            hn::StoreU(values, kFloats, row + column);
            return;
        }
#if !HWY_MEM_OPS_MIGHT_FAULT
        if (step_ == 1) {
            hn::BlendedStore(values, hn::FirstN(kFloats, count_), kFloats, row + column);
            return;
        }
#endif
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

/// The usual case: the numbers of a row are neighbours, or `b` has a single one for the row.
template <Function Own, bool OneB>
void mapNeighbours(const Mapping task) {
    const std::size_t last = task.columns - kLanes;
    for (std::size_t row = 0; row < task.rows; ++row) {
        const float* const a = task.a[row];
        const float* const b = task.b[row];
        float* const result = task.result[row];
        const Vector single = all(OneB ? *b : 0);
        const auto at = [&](std::size_t c) HWY_ATTR {
            const Vector other = Own >= Function::Add && !OneB ? hn::LoadU(kFloats, b + c) : single;
            hn::StoreU(apply<Own>(hn::LoadU(kFloats, a + c), other, task.alpha), kFloats, result + c);
        };
        for (std::size_t c = 0; c < last; c += kLanes) {
            at(c);
        }
        at(last);
    }
}

template <Function Own>
void mapAs(const Mapping& given) {
    const Mapping task = given;  // The compiler knows that no store can change this copy.
    if constexpr (hasVectorForm(Own)) {
        if (task.columns >= kLanes && task.result.columnStep == 1 && task.a.columnStep == 1 &&
            task.b.columnStep <= 1) {
            (Own >= Function::Add && task.b.columnStep == 0 ? mapNeighbours<Own, true>
                                                            : mapNeighbours<Own, false>)(task);
            return;
        }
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

/// The usual pooling: each result is the larger of two numbers, and those of neighbouring results are `Step`
/// apart.
template <std::size_t Step>
void largerOfPairs(const Reduction task) {
    for (std::size_t row = 0; row < task.rows; ++row) {
        const float* const first = task.a[row] + task.offsets[0];
        const float* const second = task.a[row] + task.offsets[1];
        float* const result = task.result[row];
        const auto pairAt = [&](std::size_t at) HWY_ATTR {
            return binary<Function::Max>(hn::LoadU(kFloats, first + at), hn::LoadU(kFloats, second + at));
        };
        for (std::size_t column = 0; column < task.columns; column += kLanes) {
            const std::size_t c = std::min(column, task.columns - kLanes);
            hn::StoreU(Step == 1 ? pairAt(c) : everyOther(pairAt(2 * c), pairAt((2 * c) + kLanes - 1)), kFloats,
                       result + c);
        }
    }
}

template <Function Own>
void reduceAs(const Reduction& given) {
    const Reduction task = given;
    const std::size_t step = task.a.columnStep;
    if (Own == Function::Max && task.run == 1 && task.offsets.size() == 2 && task.columns >= kLanes &&
        task.result.columnStep == 1 && (step == 1 || step == 2)) {
        (step == 1 ? largerOfPairs<1> : largerOfPairs<2>)(task);
        return;
    }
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
HWY_EXPORT(target);

void map(const Mapping& task) {
    HWY_DYNAMIC_DISPATCH(map)(task);
}

void reduce(const Reduction& task) {
    HWY_DYNAMIC_DISPATCH(reduce)(task);
}

std::string instructionSet() {
    return HWY_DYNAMIC_DISPATCH(target)();
}

}  // namespace beambench::inference::cpu
#endif
