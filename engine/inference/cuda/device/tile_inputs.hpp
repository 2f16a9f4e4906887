#pragma once

// Loads a lane's inputs straight into its registers, from wherever they lie, and makes the tensor cores' factors
// of them.

#include "engine/inference/cuda/device/tile_layout.hpp"

namespace beambench::inference::device {

template <class Own, class In>
class TileInputs {
    using Layout = TileLayout<Own>;
    using Before = typename Layout::Before;
    using GroupFactors = typename Layout::GroupFactors;
    /// Two halves share a word if they are loaded together.
    static constexpr bool kPairs = sizeof(In) == 2 && Layout::kIn.run > 1;
    using Bits = Array<unsigned, kPairs ? kOwn / 2 : kOwn>;

public:
    using Sources = Array<const In*, 2>;
    using Loaded = Array<Array<Bits, Layout::kLaneRows>, Layout::kGroups>;

    __device__ TileInputs(const In* in, const float* spill, TileConstants<Own> constants, unsigned rows)
        : in_(in), spill_(spill), constants_(constants), rows_(rows) {}

    __device__ const In* startOf(unsigned row) const { return in_ + Own::inRow(row); }

    __device__ __forceinline__ void load(Loaded& loaded, const Sources& rows, int step) const {
        if (Layout::kIn.aligned || Layout::kIn.run == 1 || isAligned(in_, Layout::kIn.run * sizeof(In))) {
            loadRuns<Layout::kIn.run>(loaded, rows, step);
        } else {
            loadRuns<1>(loaded, rows, step);
        }
    }

    __device__ GroupFactors factorsOf(const Array<Bits, Layout::kLaneRows>& bits, int group,
                                      Array<unsigned, 2>& nans) const {
        const auto operands = constants_.template ownOf<Before::kOperands>(
            Layout::kBefore, Layout::kPaddedInputs, min(group, (Layout::kPaddedInputs / kGroup) - 1));
        const auto input = [&](int r, int j) {
            const float value = Before::of(numberOf(bits[r], j), operands[j].items);
            return Before::kNone || isInput(Layout::placeOf(Layout::kIn.run, group, lane() % 4, j)) ? value : 0;
        };
        GroupFactors factors{};
#pragma unroll
        for (int i = 0; i < 2 * Layout::kWords; i += 2 / Layout::kLaneRows) {
            const int w = i / 2;
            unsigned& word = factors[i / 4][i % 4];
            if constexpr (Layout::kBytes) {
                word = bytesOf(bits[i % 2][2 * w], bits[i % 2][(2 * w) + 1], nans[i % 2]);
            } else if constexpr (!Layout::kSingle && kPairs && Before::kNone) {
                // The top bit of the rows is 0. A plain copy would be moved in among the products, which would
                // then wait for each other.
                word = bits[i % 2][w] | rows_ >> 31;
            } else if constexpr (!Layout::kSingle) {
                word = pack({input(i % 2, 2 * w), input(i % 2, (2 * w) + 1)});
            } else {
                const float value = input(i % 2, w);
                word = highPart(value, kHalfOfTf32);
                factors[(Layout::kWords / 2) + (i / 4)][i % 4] = __float_as_uint(value - __uint_as_float(word));
            }
        }
        return factors;
    }

    /// One input, with the range of FP32 and before any steps.
    __device__ float at(unsigned row, int place) const {
        const float input = widen(in_[Own::inRow(row) + Own::inColumn(place)]);
        return Layout::kIn.woven && fabsf(input) >= kFirstBeyondHalf ? spill_[(row * Layout::kIn.count) + place]
                                                                     : input;
    }

private:
    __device__ static bool isInput(int place) {
        return Layout::kIn.count % (kGroup * Layout::kGroups) == 0 || place < Layout::kIn.count;
    }

    /// Woven inputs are read once, and must not push the constants out of the first-level cache.
    template <int Count>
    __device__ static Run<unsigned, Count> loadWords(const In* from) {
        if constexpr (Layout::kIn.woven && Count == 4) {
            Run<unsigned, 4> words{};
            asm volatile("ld.global.L1::no_allocate.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                         : "l"(from));
            return words;
        } else {
            return *reinterpret_cast<const Run<unsigned, Count>*>(from);
        }
    }

    /// Loads `Count` numbers at once.
    template <int Count>
    __device__ static void loadRuns(Loaded& loaded, const Sources& rows, int step) {
        constexpr int kRunWords = Count * sizeof(In) / 4;
#pragma unroll
        for (int i = 0; i < Layout::kGroups * kOwn * Layout::kLaneRows; i += Count) {
            const int j = i % kOwn;
            const int place = Layout::placeOf(
                Layout::kIn.run, (step * Layout::kGroups) + (i / kOwn / Layout::kLaneRows), lane() % 4, j);
            const In* from = Layout::addressOf(rows[i / kOwn % Layout::kLaneRows], Layout::kIn, Own::inColumn,
                                               step * Layout::kGroups, i / kOwn / Layout::kLaneRows, j);
            Bits& bits = loaded[i / kOwn / Layout::kLaneRows][i / kOwn % Layout::kLaneRows];
            if constexpr (kRunWords == 0) {
                const unsigned half = isInput(place) ? from->bits : 0;
                bits[kPairs ? j / 2 : j] = kPairs && j % 2 == 1 ? bits[j / 2] | half << 16 : half;
            } else {
                Run<unsigned, kRunWords> words{};
                if (isInput(place)) {
                    words = loadWords<kRunWords>(from);
                }
#pragma unroll
                for (int w = 0; w < kRunWords; ++w) {
                    bits[(j / Count * kRunWords) + w] = words[w];
                }
            }
        }
    }

    __device__ static float numberOf(const Bits& bits, int j) {
        if constexpr (sizeof(In) == 2) {
            return widen(Half{static_cast<unsigned short>(kPairs ? bits[j / 2] >> (j % 2 * 16) : bits[j])});
        } else {
            return __uint_as_float(bits[j]);
        }
    }

    /// Four integers in FP16 as bytes, which are the last bits of each once 1536 is added. A byte has no NaN, so
    /// the sum of all of them times 0 keeps that.
    __device__ static unsigned bytesOf(unsigned first, unsigned second, unsigned& nans) {
        unsigned bytes = 0;
        asm("{ .reg .b32 a, b; add.rn.f16x2 a, %2, %4; add.rn.f16x2 b, %3, %4; prmt.b32 %0, a, b, 0x6420;"
            "fma.rn.f16x2 %1, a, %5, %1; fma.rn.f16x2 %1, b, %5, %1; }"
            : "=r"(bytes), "+r"(nans)
            : "r"(first), "r"(second), "r"(0x66006600), "r"(0));
        return bytes;
    }

    const In* in_;
    const float* spill_;
    TileConstants<Own> constants_;
    unsigned rows_;
};

}  // namespace beambench::inference::device
