#pragma once

// One dense layer or convolution of any size, on the tensor cores. A block takes a tile of the result at a time.
// Each warp has 16 rows, and holds their inputs in its registers. The weights pass through shared memory.

#include "engine/inference/cuda/device/ring.hpp"
#include "engine/inference/cuda/device/tile_inputs.hpp"
#include "engine/inference/cuda/device/tile_outputs.hpp"
#include "engine/inference/cuda/device/tile_products.hpp"

namespace beambench::inference::device {

template <class Own, class In, class Out>
class Tiles {
public:
    __device__ Tiles(Out* out, const In* in, const char* constants, float* outSpill, const float* inSpill,
                     Size rows)
        : rows_(static_cast<unsigned>(rows)),
          tiles_((rows_ + kRows - 1) / kRows * kSlices),
          constants_(constants),
          inputs_(in, inSpill, constants_, rows_),
          outputs_(out, outSpill, constants_),
          backwards_(*constants_.list(1) != 0),
          ring_(sharedMemory()) {}

    __device__ __forceinline__ void run() {
#pragma unroll 1
        for (unsigned turn = 0; turn < kLead; ++turn) {
            fill(turn);
        }
        auto sources = sourcesOf(blockIdx.x);
        followEarlierKernel();
        typename Inputs::Loaded loaded;
        inputs_.load(loaded, sources, 0);
#pragma unroll 1
        for (unsigned tile = blockIdx.x, turn = 0; tile < tiles_; tile += gridDim.x, turn += kSteps) {
            Sums sums{};
            Array<unsigned, 2> nans{};
#pragma unroll 1
            for (int step = 0; step < kSteps; ++step) {
                typename Layout::Factors factors;
#pragma unroll
                for (int g = 0; g < Layout::kGroups; ++g) {
                    factors[g] = inputs_.factorsOf(loaded[g], (step * Layout::kGroups) + g, nans);
                    Products::pin(factors[g]);
                }
                // Loading further ahead would gain nothing: a warp waits for all its loads at once.
                const bool ends = step + 1 == kSteps;
                if (ends) {
                    sources = sourcesOf(tile + gridDim.x);
                }
                inputs_.load(loaded, sources, ends ? 0 : step + 1);
                addStep(sums, factors, kStays ? step : turn + step);
            }
            if constexpr (Layout::kBytes) {
                Products::toFloats(sums, nans);
            }
            finish(sums, tile);
        }
    }

private:
    using Layout = TileLayout<Own>;
    using Inputs = TileInputs<Own, In>;
    using Products = TileProducts<Own>;
    using Sums = typename Layout::Sums;

    static constexpr Tiling kTiling = Layout::kTiling;
    static constexpr int kRows = 8 * Layout::kLaneRows * kTiling.warps;
    static constexpr int kSlices = groupsOf(Layout::kOut.count, kTiling.width);
    static constexpr int kSteps = groupsOf(groupsOf(Layout::kIn.count, kGroup), Layout::kGroups);
    static constexpr bool kStays = kTiling.stages == kSteps;
    static constexpr unsigned kLead =
        kStays ? kSteps : (kTiling.stages > 3 ? kTiling.stages - 2 : kTiling.stages - 1);

    /// Every other layer goes from the last row to the first. It then begins with rows that are still in the
    /// cache.
    /// A lane whose row would be past the end repeats the last one, and stores the same numbers as its owner.
    __device__ unsigned rowOf(unsigned tile, int r) const {
        const unsigned block = (backwards_ ? tiles_ - 1 - tile : tile) / kSlices;
        return min((block * kRows) + (threadIdx.x / kLanes * 8 * Layout::kLaneRows) + (lane() / 4) + (8 * r),
                   rows_ - 1);
    }
    /// The last tile of a row may overlap the one before it.
    __device__ static int firstGroupOf(unsigned tile) {
        return min(static_cast<int>(tile % kSlices) * kTiling.width, Layout::kPaddedOutputs - kTiling.width) /
               kGroup;
    }

    __device__ void fill(unsigned turn) const {
        if (const unsigned tile = blockIdx.x + (turn / kSteps * gridDim.x); tile < tiles_) {
            ring_.template fill<Layout::kGroups>(
                turn,
                constants_.weights(static_cast<int>(turn % kSteps) * Layout::kGroups, firstGroupOf(tile) * kGroup),
                Layout::kGroupStep);
        }
    }

    __device__ typename Inputs::Sources sourcesOf(unsigned tile) const {
        return {inputs_.startOf(rowOf(tile, 0)), inputs_.startOf(rowOf(tile, 1))};
    }

    __device__ __forceinline__ void addStep(Sums& sums, typename Layout::Factors& factors, unsigned turn) const {
        const auto fillAhead = [&] {
            if constexpr (!kStays) {
                fill(turn + kLead);
            }
        };
        const auto release = [&] {
            if constexpr (!kStays) {
                ring_.release(turn);
            }
        };
        Products::add(sums, factors, ring_.take(turn), fillAhead, release);
    }

    /// An input beyond the range of the tensor cores spoils every sum of its row.
    __device__ __forceinline__ void finish(const Sums& sums, unsigned tile) const {
        const Array<bool, 2> lost{!isFinite(sums[0][0].x), !isFinite(sums[0][1].x)};
        const Array<float, 2> largest = outputs_.store(sums, {rowOf(tile, 0), rowOf(tile, 1)}, firstGroupOf(tile));
#pragma unroll 1
        for (int r = 0; r < Layout::kLaneRows; ++r) {
            const bool isLost = r == 0 ? lost[0] : lost[1];
            const bool spills = Layout::kOut.woven && (r == 0 ? largest[0] : largest[1]) >= kFirstBeyondHalf;
            if (isLost || spills) {
                redo(rowOf(tile, r), firstGroupOf(tile), isLost);
            }
        }
        __syncwarp();
    }

    /// One sum without the tensor cores, and so with the range of FP32. `column` is in the order of the weights.
    __device__ float plainSum(unsigned row, int column) const {
        float sum = 0;
#pragma unroll 1
        for (int slot = 0; slot < Layout::kPaddedInputs && apply<Function::IsNan, 0>(sum, sum) == 0; ++slot) {
            const int t = slot % kGroup / kOwn;
            const int j = slot % kOwn;
            const int place = Layout::placeOf(Layout::kIn.run, slot / kGroup, t, j);
            if (place >= Layout::kIn.count) {
                continue;
            }
            const float input =
                constants_.template applied<typename Layout::Before, Layout::kBefore, Layout::kPaddedInputs>(
                    inputs_.at(row, place), slot);
            const char* word = constants_.weights(slot / kGroup, column) + (j * Layout::kWords / kOwn * 128) +
                               (column % kTile * 16) + (t * 4);
            const auto* parts = reinterpret_cast<const float*>(word);
            if constexpr (Layout::kSingle) {
                sum = fmaf(input, parts[0] + parts[Layout::kEightColumns / 8], sum);
            } else if constexpr (Layout::kBytes) {
                sum = fmaf(input, reinterpret_cast<const signed char*>(word)[j % 4], sum);
            } else {
                sum = fmaf(narrow(input), widen(reinterpret_cast<const Half*>(word)[j % 2]), sum);
            }
        }
        return sum;
    }

    /// Computes this lane's results of a row again, for the spill and, if they were lost, for the output.
    __device__ void redo(unsigned row, int firstGroup, bool lost) const {
        const int t = lane() % 4;
#pragma unroll 1
        for (int i = 0; i < kTiling.width / 4; ++i) {
            const int group = firstGroup + (i / kOwn);
            const int j = i % kOwn;
            if (Layout::placeOf(Layout::kOut.run, group, t, j) < Layout::kOut.count) {
                const float sum = plainSum(row, (group * kGroup) + (j / 2 * kTile) + (2 * t) + (j % 2));
                outputs_.storeAgain(sum, row, group, j, lost);
            }
        }
    }

    unsigned rows_;
    unsigned tiles_;
    TileConstants<Own> constants_;
    Inputs inputs_;
    TileOutputs<Own, Out> outputs_;
    bool backwards_;
    Ring<kTiling.stages, Layout::kGroups * Layout::kGroupBytes, kTiling.warps> ring_;
};

}  // namespace beambench::inference::device
