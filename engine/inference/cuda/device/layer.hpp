#pragma once

// A dense layer on the tensor cores, for one warp.
//
// Lane 4g + t holds, of each block of 16 rows, the rows g and g + 8, and of each tile of 8 columns, the columns 2t
// and 2t + 1. That is how the tensor cores give their sums. The host orders the weights so that they take their
// factors in the same way, and so one layer's results feed the next without leaving the registers.

#include "engine/inference/cuda/device/numbers.hpp"

namespace beambench::inference::device {

inline constexpr int kTile = 8;    ///< the columns in a tile of sums
inline constexpr int kDepth = 16;  ///< the inputs that are multiplied at once

struct alignas(16) Words : Array<unsigned, 4> {};

/// A lane's part of a tile: a pair for each of its two rows.
using Tile = Array<Pair, 2>;

/// Steps whose operands are lists for `Columns` columns, one after another from the byte `Offset` of the
/// constants.
template <class Steps, int Offset, int Columns>
struct Listed {
    static constexpr bool kNone = Steps::kNone;

    __device__ static float of(float value, const char* constants, int column) {
        Array<float, Steps::kOperands + 1> operands{};
#pragma unroll
        for (int i = 0; i < Steps::kOperands; ++i) {
            operands[i] = reinterpret_cast<const float*>(constants + Offset)[(i * Columns) + column];
        }
        return Steps::of(value, operands.items);
    }
};

/// A lane's part of 16 rows of 16 factors. Part 2c + r has row r of tile c.
template <bool InHalf>
struct Factors {
    Array<Pair, 4> parts;

    __device__ void set(int part, Pair pair) { parts[part] = pair; }
};

template <>
struct Factors<true> {
    Words parts;

    __device__ void set(int part, Pair pair) { parts[part] = pack(pair); }
};

__device__ inline void multiplyHalf(Tile& sums, const Words& a, unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0].x), "+f"(sums[0].y), "+f"(sums[1].x), "+f"(sums[1].y)
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ inline void multiplyTf32(Tile& sums, const Words& a, unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0].x), "+f"(sums[0].y), "+f"(sums[1].x), "+f"(sums[1].y)
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

inline constexpr unsigned kHalfOfTf32 = 0x1000;  ///< half of TF32's last digit, in the bits of FP32

/// The bits of a number's leading part, which TF32 holds.
__device__ inline unsigned highPart(float value, unsigned rounding) {
    return (__float_as_uint(value) + rounding) & ~0x1FFFU;
}

/// FP32 numbers as sums of two TF32 numbers, each of 11 bits.
struct Split {
    Words high;
    Words low;

    __device__ void set(int i, float value, unsigned rounding) {
        high[i] = highPart(value, rounding);
        low[i] = __float_as_uint(value - __uint_as_float(high[i]));
    }
};

/// A dense layer. Its constants are the weights, then a bias for each column, then the unit of the weights.
template <int Inputs, int Outputs, bool InHalf, int Offset, class After>
struct Layer {
    static constexpr int kInputs = Inputs;
    static constexpr int kOutputs = Outputs;
    static constexpr bool kHalf = InHalf;
    static constexpr int kSteps = groupsOf(Inputs, kDepth);
    static constexpr int kTiles = groupsOf(Outputs, kTile);
    /// The loads of one lane in one step.
    static constexpr int kLoads = InHalf ? groupsOf(kTiles, 2) : kTiles;
    static constexpr int kBias = Offset + (kSteps * kLoads * kLanes * static_cast<int>(sizeof(Words)));

    template <int Blocks>
    using Sums = Array<Array<Tile, kTiles>, Blocks>;

    __device__ static const Words* weightsOf(const char* constants, int step) {
        return reinterpret_cast<const Words*>(constants + Offset) + (step * kLoads * kLanes);
    }

    template <int Blocks>
    __device__ static void add(Sums<Blocks>& sums, const Array<Factors<true>, Blocks>& factors,
                               const Words* weights) {
#pragma unroll
        for (int tile = 0; tile < kTiles; ++tile) {
            const Words words = weights[(tile / 2 * kLanes) + lane()];
#pragma unroll
            for (int b = 0; b < Blocks; ++b) {
                multiplyHalf(sums[b][tile], factors[b].parts, words[tile % 2 * 2], words[(tile % 2 * 2) + 1]);
            }
        }
    }

    /// Three products of TF32 numbers are as accurate as one in FP32. The tensor cores round their sums towards
    /// zero, so they add up only one step at a time.
    template <int Blocks>
    __device__ static void add(Sums<Blocks>& sums, const Array<Factors<false>, Blocks>& factors,
                               const Words* weights) {
        Array<Array<Split, 2>, Blocks> a;
#pragma unroll
        for (int i = 0; i < Blocks * 8; ++i) {
            const Pair pair = factors[i / 8].parts[(i / 4 % 2 * 2) + (i % 2)];
            a[i / 8][i / 4 % 2].set(i % 4, i % 4 < 2 ? pair.x : pair.y, kHalfOfTf32);
        }
#pragma unroll
        for (int tile = 0; tile < kTiles; ++tile) {
            const Words words = weights[(tile * kLanes) + lane()];
            Split w;
#pragma unroll
            for (int i = 0; i < 4; ++i) {
                w.set(i, __uint_as_float(words[i]), 0);
            }
#pragma unroll
            for (int b = 0; b < Blocks; ++b) {
                Tile step{};
                multiplyTf32(step, a[b][0].low, w.high[0], w.high[1]);
                multiplyTf32(step, a[b][1].low, w.high[2], w.high[3]);
                multiplyTf32(step, a[b][0].high, w.low[0], w.low[1]);
                multiplyTf32(step, a[b][1].high, w.low[2], w.low[3]);
                multiplyTf32(step, a[b][0].high, w.high[0], w.high[1]);
                multiplyTf32(step, a[b][1].high, w.high[2], w.high[3]);
                Tile& sum = sums[b][tile];
                sum[0] = {sum[0].x + step[0].x, sum[0].y + step[0].y};
                sum[1] = {sum[1].x + step[1].x, sum[1].y + step[1].y};
            }
        }
    }

    /// Turns a sum into the layer's result. Columns past the last are 0.
    __device__ static float finish(float sum, const char* constants, int column) {
        const auto* bias = reinterpret_cast<const float*>(constants + kBias);
        const float value =
            After::of(fmaf(sum, InHalf ? bias[kTiles * kTile] : 1, bias[column]), constants, column);
        return Outputs % kTile == 0 || column < Outputs ? value : 0;
    }

    __device__ static float weight(const char* constants, int input, int output) {
        const int tile = output / kTile;
        const int slot = (input % kDepth / kTile * 2) + (input % 2);
        const Words* words = weightsOf(constants, input / kDepth) + ((InHalf ? tile / 2 : tile) * kLanes) +
                             (output % kTile * 4) + (input % kTile / 2);
        return InHalf ? widen(reinterpret_cast<const Half*>(words)[(tile % 2 * 4) + slot])
                      : reinterpret_cast<const float*>(words)[slot];
    }
};

}  // namespace beambench::inference::device
