#pragma once

// A chain of dense layers as one kernel. Each warp takes a group of rows through all the layers, alone.

#include "engine/inference/cuda/device/layer.hpp"

namespace beambench::inference::device {

/// Begins a copy of one number to shared memory. It needs only its own alignment.
__device__ inline void fetchNumber(char* to, const float* from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(sharedAddress(to)), "l"(from) : "memory");
}

/// The GPU has no asynchronous copy of two bytes.
__device__ inline void fetchNumber(char* to, const Half* from) {
    *reinterpret_cast<Half*>(to) = *from;
}

__device__ inline void awaitFetches() {
    asm volatile("cp.async.wait_all;" ::: "memory");
}

/// How the host has laid a chain out. Sizes are in bytes.
struct Layout {
    int blocks;  ///< how many blocks of 16 rows a warp takes at a time
    int warps;
    int constants;  ///< they are copied to shared memory
    int stagedRow;  ///< the size of an input row in shared memory; 0 if the rows are read from global memory
    int columns;    ///< the number of output columns
};

template <class Shape, class In, class Out, class Before, class First, class... Rest>
class Chain {
public:
    __device__ static void run(Out* out, const In* in, const char* constants, Size rows) {
        char* const shared = sharedMemory();
        const int warp = static_cast<int>(threadIdx.x) / kLanes;
        char* const stage = shared + kLayout.constants + (warp * kRows * kLayout.stagedRow);
        const Size stride = Size{gridDim.x} * kLayout.warps * kRows;
        // A small batch is spread over the multiprocessors first.
        Size first = ((Size{gridDim.x} * warp) + blockIdx.x) * kRows;

        for (int at = static_cast<int>(threadIdx.x) * kPiece; at < kLayout.constants;
             at += kLayout.warps * kLanes * kPiece) {
            fetch(shared + at, constants + at);
        }
        followEarlierKernel();
        fetchRows(stage, in, first, rows);
        awaitFetches();
        __syncthreads();

        for (; first < rows; first += stride) {
            const int count = countOf(first, rows);
            prefetch(in, first + stride, rows);
            awaitFetches();
            __syncwarp();
            auto sums = firstSums(kStaged ? stage : bytesOf(in, first), count, shared);
            __syncwarp();
            fetchRows(stage, in, first + stride, rows);
            Out* const to = out + (first * kLayout.columns);
            const unsigned lost = follow<First, Rest...>(sums, shared, to, count);
            if (__any_sync(kAllLanes, lost) != 0) {
                redo(lost, count, to, in + (first * First::kInputs), constants);
            }
        }
    }

private:
    static constexpr Layout kLayout = Shape::kLayout;
    static constexpr int kBlocks = kLayout.blocks;
    static constexpr int kRows = 16 * kBlocks;
    static constexpr int kRowBytes = First::kInputs * static_cast<int>(sizeof(In));
    static constexpr bool kStaged = kLayout.stagedRow > 0;
    static constexpr int kPitch = kStaged ? kLayout.stagedRow : kRowBytes;

    /// Which of a group's rows is a lane's j-th. Either order keeps the lanes in different banks of shared memory:
    /// the first for rows that are padded, the second for those that cannot be.
    __device__ static int rowOf(int ofLane, int j) {
        return kRowBytes % kPiece == 0 ? (ofLane / 4) + (8 * j) : (ofLane / 4 * 2 * kBlocks) + j;
    }
    __device__ static int columnOf(int tile) { return (tile * kTile) + (lane() % 4 * 2); }
    __device__ static int countOf(Size first, Size rows) {
        return first < rows ? static_cast<int>(min(rows - first, Size{kRows})) : 0;
    }
    __device__ static const char* bytesOf(const In* in, Size row) {
        return reinterpret_cast<const char*>(in) + (row * kRowBytes);
    }

    __device__ static void prefetch(const In* in, Size first, Size rows) {
        constexpr int kLine = 128;
        constexpr int kMostBytes = 1 << 15;
        const int bytes = countOf(first, rows) * min(kRowBytes, kMostBytes / kRows);
        for (int at = lane() * kLine; at < bytes; at += kLanes * kLine) {
            asm volatile("prefetch.global.L2 [%0];" ::"l"(bytesOf(in, first) + at));
        }
    }

    __device__ static void fetchNumbers(char* stage, const In* from, int bytes) {
        constexpr int kBytes = sizeof(In);
#pragma unroll 1
        for (int at = lane() * kBytes; at < bytes; at += kLanes * kBytes) {
            fetchNumber(stage + at + (at / kRowBytes * (kPitch - kRowBytes)), from + (at / kBytes));
        }
    }

    __device__ static void fetchRows(char* stage, const In* in, Size first, Size rows) {
        if constexpr (kStaged) {
            const int bytes = countOf(first, rows) * kRowBytes;
            if (!isAligned(in, kPiece)) {
                fetchNumbers(stage, in + (first * First::kInputs), bytes);
                return;
            }
            const int whole = bytes / kPiece * kPiece;
#pragma unroll 8
            for (int at = lane() * kPiece; at < whole; at += kLanes * kPiece) {
                fetch(stage + at + (at / kRowBytes * (kPitch - kRowBytes)), bytesOf(in, first) + at);
            }
            // A batch can end within a piece only where the rows are not padded.
            if (kRowBytes % kPiece != 0 && whole + lane() < bytes) {
                stage[whole + lane()] = bytesOf(in, first)[whole + lane()];
            }
        }
    }

    /// `Last` is set for the step in which the row may end. `Paired` says that two neighbours can be loaded as
    /// one.
    template <bool Last, bool Paired>
    __device__ static void read(Factors<First::kHalf>& factors, int part, const In* row, int column,
                                const char* constants) {
        const auto has = [&](int c) { return !Last || c < First::kInputs; };
        if constexpr (First::kHalf && Before::kNone && sizeof(In) == 2 && Paired) {
            factors.parts[part] = has(column) ? *reinterpret_cast<const unsigned*>(row + column) : 0;
        } else {
            const In* pair = Paired
                                 ? static_cast<const In*>(__builtin_assume_aligned(row + column, 2 * sizeof(In)))
                                 : row + column;
            factors.set(part, {has(column) ? Before::of(widen(pair[0]), constants, column) : 0,
                               has(column + 1) ? Before::of(widen(pair[1]), constants, column + 1) : 0});
        }
    }

    template <bool Last, bool Paired, class Sums>
    __device__ static void addInputs(Sums& sums, const char* group, int count, int step, const char* constants) {
        Array<Factors<First::kHalf>, kBlocks> factors;
#pragma unroll
        for (int i = 0; i < 4 * kBlocks; ++i) {
            const int row = rowOf(lane(), (i / 4 * 2) + (i % 2));
            const char* bytes = group + (static_cast<long long>(kStaged ? row : min(row, count - 1)) * kPitch);
            read<Last, Paired>(factors[i / 4], i % 4, reinterpret_cast<const In*>(bytes),
                               columnOf((2 * step) + (i % 4 / 2)), constants);
        }
        First::template add<kBlocks>(sums, factors, First::weightsOf(constants, step));
    }

    template <bool Paired>
    __device__ static auto sumInputs(const char* group, int count, const char* constants) {
        constexpr int kWhole = First::kInputs / kDepth;
        constexpr int kUnrolled = First::kHalf ? 5 : 1;
        typename First::template Sums<kBlocks> sums{};
#pragma unroll kUnrolled
        for (int step = 0; step < kWhole; ++step) {
            addInputs<false, Paired>(sums, group, count, step, constants);
        }
        if constexpr (kWhole < First::kSteps) {
            addInputs<true, Paired>(sums, group, count, kWhole, constants);
        }
        return sums;
    }

    __device__ static auto firstSums(const char* group, int count, const char* constants) {
        constexpr bool kEven = First::kInputs % 2 == 0;
        if constexpr (kEven && !kStaged) {
            if (!isAligned(group, 2 * sizeof(In))) {
                return sumInputs<false>(group, count, constants);
            }
        }
        return sumInputs<kEven>(group, count, constants);
    }

    template <class Own>
    __device__ static Pair resultOf(Pair sum, const char* constants, int tile) {
        return {Own::finish(sum.x, constants, columnOf(tile)), Own::finish(sum.y, constants, columnOf(tile) + 1)};
    }

    /// Takes a layer's sums through the rest of the chain. A value beyond the range of the tensor cores spoils
    /// every sum of its row. Bit j of the result says that this has happened to the lane's j-th row.
    template <class Own, class... Later, class Sums>
    __device__ __forceinline__ static unsigned follow(const Sums& sums, const char* constants, Out* out,
                                                      int count) {
        unsigned lost = 0;
#pragma unroll
        for (int j = 0; j < 2 * kBlocks; ++j) {
            lost |= isFinite(sums[j / 2][0][j % 2].x) ? 0 : 1U << j;
        }
        if constexpr (sizeof...(Later) == 0) {
            store<Own>(sums, constants, out, count);
            return lost;
        } else {
            return lost | follow<Later...>(nextSums<Own, Later...>(sums, constants), constants, out, count);
        }
    }

    template <class Own, class Next, class... Later, class Sums>
    __device__ __forceinline__ static auto nextSums(const Sums& sums, const char* constants) {
        Array<Array<Factors<Next::kHalf>, kBlocks>, Next::kSteps> factors;
#pragma unroll
        for (int tile = 0; tile < 2 * Next::kSteps; ++tile) {
#pragma unroll
            for (int j = 0; j < 2 * kBlocks; ++j) {
                factors[tile / 2][j / 2].set(
                    (tile % 2 * 2) + (j % 2),
                    tile < Own::kTiles ? resultOf<Own>(sums[j / 2][tile][j % 2], constants, tile) : Pair{});
            }
        }
        typename Next::template Sums<kBlocks> next{};
#pragma unroll
        for (int step = 0; step < Next::kSteps; ++step) {
            Next::template add<kBlocks>(next, factors[step], Next::weightsOf(constants, step));
        }
        return next;
    }

    template <class Last>
    __device__ static void storeOne(Out* out, int row, int column, float value) {
        if (column < Last::kOutputs) {
            put(out[(row * Last::kOutputs) + column], value);
        }
    }

    template <class Last, class Sums>
    __device__ __forceinline__ static void store(const Sums& sums, const char* constants, Out* out, int count) {
#pragma unroll
        for (int j = 0; j < 2 * kBlocks; ++j) {
            const int row = rowOf(lane(), j);
            if (row < count) {
#pragma unroll
                for (int tile = 0; tile < Last::kTiles; ++tile) {
                    const Pair result = resultOf<Last>(sums[j / 2][tile][j % 2], constants, tile);
                    storeOne<Last>(out, row, columnOf(tile), result.x);
                    storeOne<Last>(out, row, columnOf(tile) + 1, result.y);
                }
            }
        }
    }

    /// Computes one row without the tensor cores, and so with the range of FP32. Lane i has the columns i, i + 32
    /// and so on.
    template <class Own, class... Later, class Input>
    __device__ static void redoLayers(const Input& input, const char* constants, Out* out) {
        constexpr int kParts = groupsOf(Own::kOutputs, kLanes);
        Array<float, kParts> results;
#pragma unroll 1
        for (int part = 0; part < kParts; ++part) {
            const int column = min((part * kLanes) + lane(), Own::kOutputs - 1);
            float sum = 0;
#pragma unroll 1
            for (int k = 0; k < Own::kInputs; ++k) {
                const float factor = input(k);
                sum = fmaf(Own::kHalf ? narrow(factor) : factor, Own::weight(constants, k, column), sum);
            }
            results[part] = Own::finish(sum, constants, column);
            if constexpr (sizeof...(Later) == 0) {
                storeOne<Own>(out, 0, (part * kLanes) + lane(), results[part]);
            }
        }
        if constexpr (sizeof...(Later) > 0) {
            redoLayers<Later...>([&](int k) { return __shfl_sync(kAllLanes, results[k / kLanes], k % kLanes); },
                                 constants, out);
        }
    }

    __device__ __noinline__ static void redo(unsigned lost, int count, Out* out, const In* in,
                                             const char* constants) {
        __syncwarp();
#pragma unroll 1
        for (int i = 0; i < kRows; ++i) {
            const long long row = rowOf(i % 8 * 4, i / 8);
            if ((__shfl_sync(kAllLanes, lost, i % 8 * 4) >> (i / 8) & 1) != 0 && row < count) {
                redoLayers<First, Rest...>(
                    [&](int k) { return Before::of(widen(in[(row * First::kInputs) + k]), constants, k); },
                    constants, out + (row * kLayout.columns));
            }
        }
    }
};

}  // namespace beambench::inference::device
