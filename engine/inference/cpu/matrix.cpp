// Matrix products.

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/inference/cpu/kernels.hpp"

// The first two instruction sets add nothing that we use, and SVE's vectors cannot be held in arrays.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/inference/cpu/matrix.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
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

/// Where the weights of that many vectors begin. More than one vector begin with a panel.
template <std::size_t Width>
HWY_INLINE std::array<const float*, Width> weightsOf(const Dense& task, std::size_t column) {
    std::array<const float*, Width> weights{};
#pragma GCC unroll 8
    for (std::size_t w = 0; w < Width; ++w) {
        const std::size_t own = w * kLanes;
        weights[w] = own % kPanel != 0 ? weights[w - 1] + kLanes
                                       : task.weights.first + ((column + own) / kPanel * task.weights.columnStep) +
                                             (column % kPanel);
    }
    return weights;
}

HWY_INLINE Vector biasOf(const Dense& task, std::size_t column) {
    return task.bias != nullptr ? hn::LoadU(kFloats, task.bias + column) : all(0);
}

/// A sum below `least` becomes 0. Adding 0 turns -0 into 0, since that sign may depend on terms that were left
/// out.
HWY_INLINE Vector finished(Vector sum, Vector least) {
    return hn::IfThenZeroElse(sum < least, sum + all(0));
}

/// Computes one tile, with its sums in registers. Each sum is taken in the order of the inputs, whatever the shape
/// of the tile.
template <std::size_t Height, std::size_t Width, bool Listed>
HWY_NOINLINE void multiplyTile(const Dense& task, std::size_t row, std::size_t column) {
    std::array<std::array<Vector, Width>, Height> sums;
    const std::array<const float*, Width> weights = weightsOf<Width>(task, column);
#pragma GCC unroll 32
    for (std::size_t i = 0; i < Height * Width; ++i) {
        sums[i / Width][i % Width] = biasOf(task, column + (i % Width * kLanes));
    }
    const Rows<const float> in{task.in[row], task.in.step};
    const std::size_t inputs = task.inputs;
    const std::uint32_t* const offsets = task.weightOffsets;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < inputs; ++k) {
        const std::size_t offset = Listed ? offsets[k] : k * kPanel;
#pragma GCC unroll 8
        for (std::size_t h = 0; h < Height; ++h) {
            const Vector x = all(in[h][k]);
#pragma GCC unroll 8
            for (std::size_t w = 0; w < Width; ++w) {
                sums[h][w] = hn::MulAdd(x, hn::LoadU(kFloats, weights[w] + offset), sums[h][w]);
            }
        }
    }
    const Rows<float> out{task.out[row] + column, task.out.step};
    const Vector least = all(task.rectifies ? 0 : -HUGE_VALF);
#pragma GCC unroll 32
    for (std::size_t i = 0; i < Height * Width; ++i) {
        hn::StoreU(finished(sums[i / Width][i % Width], least), kFloats, out[i / Width] + (i % Width * kLanes));
    }
}

/// Works column by column, so that a tile's weights stay in the first-level cache for all the rows.
template <std::size_t Height, std::size_t Width, bool Listed>
void multiplyRows(const Dense& task, std::size_t firstColumn, std::size_t begin, std::size_t end) {
    const std::size_t vectors = begin < end ? groupsOf(task.outputs, kLanes) : 0;
    const std::span<const float> upcoming = begin == 0 ? task.upcoming : std::span<const float>();
    const std::size_t share =
        upcoming.empty() ? 0 : groupsOf(upcoming.size(), ((end - begin) / Height * (vectors / Width)) + 1);
    std::size_t fetched = 0;
    for (std::size_t v = firstColumn / kLanes; v < vectors;) {
        const std::size_t width = v + Width <= vectors ? Width : std::min<std::size_t>(vectors - v, 2);
        const auto tile = width == Width
                              ? multiplyTile<Height, Width, Listed>
                              : (width == 2 ? multiplyTile<Height, 2, Listed> : multiplyTile<Height, 1, Listed>);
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

template <bool Listed>
void multiplyFrom(const Dense& task, std::size_t firstColumn) {
    constexpr std::size_t kWidth = kLanes == kPanel ? 4 : 2;  // AVX-512 has twice the registers
    // Tiles of four rows still keep the processor busy, so they take what tiles of six would leave.
    std::size_t sixes = task.rows / 6 * 6;
    sixes -= sixes > 0 && task.rows % 6 / 2 == 1 ? 6 : 0;
    const std::size_t fours = sixes + ((task.rows - sixes) / 4 * 4);
    multiplyRows<6, kWidth, Listed>(task, firstColumn, 0, sixes);
    multiplyRows<4, kWidth, Listed>(task, firstColumn, sixes, fours);
    multiplyRows<1, 8, Listed>(task, firstColumn, fours, task.rows);
}

/// After Relu, about half of a layer's inputs are 0. This leaves their products out, which changes no sum. It
/// takes one row at a time, and a stretch of inputs whose weights fit into the first-level cache.
class SparseProduct {
public:
    static constexpr std::size_t kWidth = 8;
    static constexpr std::size_t kColumns = kWidth * kLanes;

    explicit SparseProduct(const Dense& task)
        : task_(task), stretch_(roundUp(groupsOf(task.inputs, groupsOf(task.inputs, kLongest)), kPanel)) {}

    /// Whether that is faster, to judge by the first and the last row.
    [[nodiscard]] static bool gains(const Dense& task) {
        if (!task.hasZeros || task.outputs < 128 || kLanes < 8 || task.rows > kMostRows) {
            return false;
        }
        std::size_t zeros = 0;
        for (std::size_t k = 0; k + kLanes <= task.inputs; k += kLanes) {
            for (const std::size_t row : {std::size_t{0}, task.rows - 1}) {
                zeros += hn::CountTrue(kFloats, hn::LoadU(kFloats, task.in[row] + k) == all(0));
            }
        }
        return 3 * zeros > 2 * task.inputs;
    }

    /// Returns the first column that is left to do.
    std::size_t run() {
        const std::size_t columns = roundUp(task_.outputs, kPanel) / kColumns * kColumns;
        for (std::size_t first = 0; first < task_.inputs; first += stretch_) {
            for (std::size_t row = 0; row < task_.rows; ++row) {
                listInputs(row, first);
            }
            for (std::size_t column = 0; column < columns; column += kColumns) {
                const bool ends = column + kColumns == columns;
                addStretch(first, column, ends ? first + stretch_ : first, ends ? 0 : column + kColumns);
            }
        }
        return columns;
    }

private:
    static constexpr std::size_t kLongest = kLanes == kPanel ? 48 : 64;

    /// For each byte, the places of its bits that are set, a byte each.
    static constexpr auto kPlaces = [] {
        std::array<std::array<std::uint8_t, 8>, 256> places{};
        for (unsigned bits = 0; bits < places.size(); ++bits) {
            for (unsigned rest = bits, n = 0; rest != 0; rest &= rest - 1) {
                places[bits][n++] = static_cast<std::uint8_t>(std::countr_zero(rest));
            }
        }
        return places;
    }();

    /// Lists the inputs of a row's stretch that are not 0.
    HWY_INLINE void listInputs(std::size_t row, std::size_t first) {
        const std::size_t length = std::min(stretch_, task_.inputs - first);
        std::size_t count = 0;
        for (std::size_t k = 0; k < length; k += kLanes) {
            const auto zero = hn::LoadU(kFloats, task_.in[row] + first + k) == all(0);
            std::array<std::uint8_t, 8> bits{};
            hn::StoreMaskBits(kFloats, hn::AndNot(zero, hn::FirstN(kFloats, length - k)), bits.data());
            for (std::size_t i = 0; i < kLanes / 8; ++i) {
                const std::uint64_t places =
                    std::bit_cast<std::uint64_t>(kPlaces[bits[i]]) + ((k + (8 * i)) * 0x0101010101010101U);
                std::memcpy(&lists_[row][count], &places, sizeof places);
                count += hwy::PopCount(bits[i]);
            }
        }
        counts_[row] = count;
    }

    /// Meanwhile it prefetches the weights of the next stretch.
    HWY_NOINLINE void addStretch(std::size_t first, std::size_t column, std::size_t nextFirst,
                                 std::size_t nextColumn) const {
        const Dense task = task_;
        const std::array<const float*, kWidth> weights = weightsOf<kWidth>(task, column);
        const std::array<const float*, kWidth> next = weightsOf<kWidth>(task, nextColumn);
        const std::size_t share = groupsOf(stretch_, task.rows);
        const bool ends = first + stretch_ >= task.inputs;
        const Vector least = all(ends && task.rectifies ? 0 : -HUGE_VALF);
        for (std::size_t row = 0; row < task.rows; ++row) {
            for (std::size_t k = nextFirst + (row * share);
                 k < std::min(nextFirst + ((row + 1) * share), task.inputs); ++k) {
#pragma GCC unroll 8
                for (std::size_t w = 0; w < kWidth; w += kPanel / kLanes) {
                    __builtin_prefetch(next[w] + (k * kPanel), 0, 2);
                }
            }
            float* const out = task.out[row] + column;
            const float* const start = first == 0 ? task.bias + column : out;
            std::array<Vector, kWidth> sums;
#pragma GCC unroll 8
            for (std::size_t w = 0; w < kWidth; ++w) {
                sums[w] = hn::LoadU(kFloats, start + (w * kLanes));
            }
            const float* const in = task.in[row];
            for (const std::uint8_t place : std::span(lists_[row]).first(counts_[row])) {
                const std::size_t k = first + place;
                const Vector x = all(in[k]);
#pragma GCC unroll 8
                for (std::size_t w = 0; w < kWidth; ++w) {
                    sums[w] = hn::MulAdd(x, hn::LoadU(kFloats, weights[w] + (k * kPanel)), sums[w]);
                }
            }
#pragma GCC unroll 8
            for (std::size_t w = 0; w < kWidth; ++w) {
                hn::StoreU(ends ? finished(sums[w], least) : sums[w], kFloats, out + (w * kLanes));
            }
        }
    }

    const Dense& task_;
    std::size_t stretch_;
    std::array<std::array<std::uint8_t, kLongest + 8>, kMostRows> lists_;
    std::array<std::size_t, kMostRows> counts_;
};

void multiply(const Dense& task) {
    if (task.weightOffsets != nullptr) {
        multiplyFrom<true>(task, 0);
    } else {
        multiplyFrom<false>(task, SparseProduct::gains(task) ? SparseProduct(task).run() : 0);
    }
}

}  // namespace
}  // namespace beambench::inference::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beambench::inference::cpu {

HWY_EXPORT(multiply);

void multiply(const Dense& task) {
    HWY_DYNAMIC_DISPATCH(multiply)(task);
}

}  // namespace beambench::inference::cpu
#endif
