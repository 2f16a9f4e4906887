#pragma once

// Where the kernel of tiles.hpp finds its numbers.
//
// Inputs and outputs go in groups of 32. Lane 4g + t holds 8 numbers of each group, for the rows g and g + 8.
// Which 8 they are is free, since the host orders the weights to match. So they are runs of neighbours, which one
// instruction loads or stores.

#include "engine/inference/cuda/device/layer.hpp"
#include "engine/inference/cuda/device/weave.hpp"

namespace beambench::inference::device {

/// The inputs or the outputs of a layer.
struct Side {
    int count;
    int run;  ///< how many neighbours a lane takes at once
    bool woven;
    bool aligned;  ///< whether the memory is known to begin at a multiple of 16 bytes
    bool linear;   ///< whether the offset of a column is the sum of those of its parts
};

/// The type of the factors. Those in bytes come from woven inputs, and need Hopper.
enum class Kind : unsigned char { Single, Half, Byte };

struct Tiling {
    Kind kind;
    int width;   ///< the columns of a tile
    int warps;   ///< 4 or 8
    int rows;    ///< of a lane: 2, or 1 to spread a small batch over more blocks
    int groups;  ///< the groups of inputs in one step
    int stages;  ///< if each step has one, the weights stay there, and a block keeps to the same columns
};

/// Numbers that are loaded or stored as one.
template <class Number, int Count>
struct alignas(Count * sizeof(Number)) Run : Array<Number, Count> {};

/// The sizes and places that all parts of the kernel share. `Own` has the layer's sizes, the offsets of its rows
/// and columns, its steps, and Hopper's instruction for a tile of its width.
template <class Own>
struct TileLayout {
    static constexpr Tiling kTiling = Own::kTiling;
    static constexpr Side kIn = Own::kIn;
    static constexpr Side kOut = Own::kOut;
    static constexpr bool kSingle = kTiling.kind == Kind::Single;
    static constexpr bool kBytes = kTiling.kind == Kind::Byte;
    static constexpr int kGroups = kTiling.groups;
    static constexpr int kLaneRows = kTiling.rows;
    /// A lane's words for one row and one group. An instruction takes two of them.
    static constexpr int kWords = kSingle ? kOwn : kOwn / (kBytes ? 4 : 2);
    /// The weights of 8 columns and one group are 128 bytes for each word. In FP32, their low parts follow.
    static constexpr int kEightColumns = kWords * 128 * (kSingle ? 2 : 1);
    static constexpr int kGroupBytes = kTiling.width / kTile * kEightColumns;
    static constexpr int kPaddedInputs = groupsOf(kIn.count, kGroup) * kGroup;
    static constexpr int kPaddedOutputs = groupsOf(kOut.count, kGroup) * kGroup;
    static constexpr Size kGroupStep = Size{kPaddedOutputs} / kTile * kEightColumns;

    using Before = typename Own::Before;
    using After = typename Own::After;
    /// The offsets of the lists, in floats: the unit of the weights, the operands before, the bias, the operands
    /// after.
    static constexpr int kBefore = kGroup;
    static constexpr int kBias = kBefore + (Before::kOperands * kPaddedInputs);
    static constexpr int kAfter = kBias + kPaddedOutputs;
    static constexpr int kWeights = kAfter + (After::kOperands * kPaddedOutputs);

    using Sums = Array<Tile, kTiling.width / kTile>;
    /// For each instruction of a group. In FP32, those with the low parts follow.
    using GroupFactors = Array<Words, kSingle ? kWords : kWords / 2>;
    using Factors = Array<GroupFactors, kGroups>;

    /// Where number j of lane t is, in a row.
    __device__ static int placeOf(int run, int group, int t, int j) {
        return (group * kGroup) + (j / run * 4 * run) + (t * run) + (j % run);
    }
    /// The address of this lane's number j, in the group `first` + `more` of a row. Only `first` varies at run
    /// time, so the rest can often be a constant in the instruction.
    template <class Number, class Column>
    __device__ static Number* addressOf(Number* row, Side side, const Column& column, int first, int more, int j) {
        const int start = placeOf(side.run, first, lane() % 4, 0);
        const int rest = placeOf(side.run, more, 0, j);
        return side.linear ? row + column(start) + column(rest) : row + column(start + rest);
    }
    /// Where number j of lane t is in a list among the constants.
    __device__ static int slotOf(int group, int t, int j) { return (group * kGroup) + (t * kOwn) + j; }
};

/// A layer's constants, which are the lists of numbers for the columns, and then the weights.
template <class Own>
class TileConstants {
public:
    __device__ explicit TileConstants(const char* constants) : constants_(constants) {}

    __device__ const float* list(int offset) const { return reinterpret_cast<const float*>(constants_) + offset; }
    __device__ const char* weights(int group, int column) const {
        return reinterpret_cast<const char*>(list(Layout::kWeights)) + (group * Layout::kGroupStep) +
               (column / kTile * Layout::kEightColumns);
    }

    /// This lane's numbers of a group, from each of `Count` lists.
    template <int Count>
    __device__ Array<Array<float, Count + 1>, kOwn> ownOf(int offset, int length, int group) const {
        Array<Array<float, Count + 1>, kOwn> own{};
#pragma unroll
        for (int i = 0; i < 2 * Count; ++i) {
            Array<float, 4> four{};
            asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];"
                : "=f"(four[0]), "=f"(four[1]), "=f"(four[2]), "=f"(four[3])
                : "l"(list(offset + (i / 2 * length) + Layout::slotOf(group, lane() % 4, i % 2 * 4))));
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                own[(i % 2 * 4) + j][i / 2] = four[j];
            }
        }
        return own;
    }

    /// Applies the steps to the number in a slot. The lists of their operands begin `Offset` floats into the
    /// constants, and each has `Length` floats.
    template <class Steps, int Offset, int Length>
    __device__ float applied(float value, int slot) const {
        return Listed<Steps, Offset * sizeof(float), Length>::of(value, constants_, slot);
    }

private:
    using Layout = TileLayout<Own>;

    const char* constants_;
};

}  // namespace beambench::inference::device
