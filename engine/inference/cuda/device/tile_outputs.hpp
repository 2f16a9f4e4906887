#pragma once

// Turns a lane's sums into the layer's results, and stores them.

#include "engine/inference/cuda/device/tile_layout.hpp"

namespace beambench::inference::device {

template <class Own, class Out>
class TileOutputs {
    using Layout = TileLayout<Own>;
    using After = typename Layout::After;

public:
    __device__ TileOutputs(Out* out, float* spill, TileConstants<Own> constants)
        : out_(out), spill_(spill), constants_(constants) {}

    /// Returns the largest result of each row.
    __device__ __forceinline__ Array<float, 2> store(const typename Layout::Sums& sums,
                                                     Array<unsigned, 2> rowNumbers, int firstGroup) const {
        const float unit = *constants_.list(0);
        const Array<Out*, 2> rows{out_ + Own::outRow(rowNumbers[0]), out_ + Own::outRow(rowNumbers[1])};
        Array<float, 2> largest{};
#pragma unroll
        for (int g = 0; g < Layout::kTiling.width / kGroup; ++g) {
            const int group = firstGroup + g;
            const auto lists =
                constants_.template ownOf<1 + After::kOperands>(Layout::kBias, Layout::kPaddedOutputs, group);
#pragma unroll
            for (int r = 0; r < Layout::kLaneRows; ++r) {
                Array<float, kOwn> values;
#pragma unroll
                for (int j = 0; j < kOwn; ++j) {
                    const Pair& sum = sums[(4 * g) + (j / 2)][r];
                    values[j] = After::of(fmaf(j % 2 == 0 ? sum.x : sum.y, unit, lists[j][0]), &lists[j][1]);
                    largest[r] = fmaxf(largest[r], fabsf(values[j]));
                }
                if (Layout::kOut.aligned || Layout::kOut.run == 1 ||
                    isAligned(out_, Layout::kOut.run * sizeof(Out))) {
                    storeRuns<Layout::kOut.run>(rows[r], firstGroup, g, values);
                } else {
                    storeRuns<1>(rows[r], firstGroup, g, values);
                }
            }
        }
        return largest;
    }

    /// Stores the result of a sum that was computed again: in the spill, and if it was lost, in the output too.
    __device__ void storeAgain(float sum, unsigned row, int group, int j, bool lost) const {
        const int slot = Layout::slotOf(group, lane() % 4, j);
        const int place = Layout::placeOf(Layout::kOut.run, group, lane() % 4, j);
        const float value = constants_.template applied<After, Layout::kAfter, Layout::kPaddedOutputs>(
            fmaf(sum, *constants_.list(0), *constants_.list(Layout::kBias + slot)), slot);
        if (lost) {
            put(out_[Own::outRow(row) + Own::outColumn(place)], value);
        }
        if (Layout::kOut.woven) {
            spill_[(row * Layout::kOut.count) + place] = value;
        }
    }

private:
    /// Stores `Count` numbers at once. A woven row is filled up to a whole group.
    template <int Count>
    __device__ static void storeRuns(Out* row, int first, int more, const Array<float, kOwn>& values) {
#pragma unroll
        for (int j = 0; j < kOwn; j += Count) {
            const int place = Layout::placeOf(Layout::kOut.run, first + more, lane() % 4, j);
            Out* const to = Layout::addressOf(row, Layout::kOut, Own::outColumn, first, more, j);
            if (!Layout::kOut.woven && Layout::kOut.count % kGroup != 0 && place >= Layout::kOut.count) {
                continue;
            }
            if constexpr (Count == 1) {
                put(*to, values[j]);
            } else {
                Run<unsigned, Count * sizeof(Out) / 4> words;
#pragma unroll
                for (int w = 0; w < static_cast<int>(sizeof words / 4); ++w) {
                    words[w] = sizeof(Out) == 2 ? pack({values[j + (2 * w)], values[j + (2 * w) + 1]})
                                                : __float_as_uint(values[j + w]);
                }
                *reinterpret_cast<decltype(words)*>(to) = words;
            }
        }
    }

    Out* out_;
    float* spill_;
    TileConstants<Own> constants_;
};

}  // namespace beambench::inference::device
