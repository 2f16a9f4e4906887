#pragma once

// One dense layer or convolution of any size, on the tensor cores. A block takes a tile of the result at a time.
//
// Each warp has 16 rows, and loads their inputs straight into its registers, from wherever they lie. The weights
// pass through shared memory. Inputs and outputs go in groups of 32. Lane 4g + t holds 8 numbers of each group,
// for the rows g and g + 8. Which 8 they are is free, since the host orders the weights to match. So they are runs
// of neighbours, which one instruction loads or stores.

#include "engine/inference/cuda/device/layer.hpp"
#include "engine/inference/cuda/device/ring.hpp"
#include "engine/inference/cuda/device/weave.hpp"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define BEAMBENCH_ON_HOPPER(instruction) asm volatile(instruction ::: "memory")
#else
#define BEAMBENCH_ON_HOPPER(instruction)
#endif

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

/// `Own` has the layer's sizes, the offsets of its rows and columns, its steps, and Hopper's instruction for a
/// tile of its width. The constants are the lists of numbers for the columns, and then the weights.
template <class Own, class In, class Out>
class Tiles {
public:
    __device__ Tiles(Out* out, const In* in, const char* constants, float* outSpill, const float* inSpill,
                     Size rows)
        : out_(out),
          in_(in),
          constants_(constants),
          outSpill_(outSpill),
          inSpill_(inSpill),
          rows_(static_cast<unsigned>(rows)),
          tiles_((rows_ + kRows - 1) / kRows * kSlices),
          backwards_(*list(1) != 0),
          ring_(sharedMemory()) {}

    __device__ __forceinline__ void run() {
#pragma unroll 1
        for (unsigned turn = 0; turn < kLead; ++turn) {
            fill(turn);
        }
        Sources sources = sourcesOf(blockIdx.x);
        followEarlierKernel();
        Loaded loaded;
        load(loaded, sources, 0);
#pragma unroll 1
        for (unsigned tile = blockIdx.x, turn = 0; tile < tiles_; tile += gridDim.x, turn += kSteps) {
            Sums sums{};
            Array<unsigned, 2> nans{};
#pragma unroll 1
            for (int step = 0; step < kSteps; ++step) {
                Factors factors;
#pragma unroll
                for (int g = 0; g < kGroups; ++g) {
                    factors[g] = factorsOf(loaded[g], (step * kGroups) + g, nans);
                    pin(factors[g]);
                }
                // Loading further ahead would gain nothing: a warp waits for all its loads at once.
                const bool ends = step + 1 == kSteps;
                if (ends) {
                    sources = sourcesOf(tile + gridDim.x);
                }
                load(loaded, sources, ends ? 0 : step + 1);
                addStep(sums, factors, kStays ? step : turn + step);
            }
            if constexpr (kBytes) {
                toFloats(sums, nans);
            }
            finish(sums, tile);
        }
    }

private:
    static constexpr Tiling kTiling = Own::kTiling;
    static constexpr Side kIn = Own::kIn;
    static constexpr Side kOut = Own::kOut;
    static constexpr bool kSingle = kTiling.kind == Kind::Single;
    static constexpr bool kBytes = kTiling.kind == Kind::Byte;
    static constexpr int kGroups = kTiling.groups;
    static constexpr int kLaneRows = kTiling.rows;
    static constexpr int kRows = 8 * kLaneRows * kTiling.warps;
    static constexpr int kSlices = groupsOf(kOut.count, kTiling.width);
    static constexpr int kSteps = groupsOf(kIn.count, kGroup* kGroups);
    static constexpr bool kStays = kTiling.stages == kSteps;
    static constexpr unsigned kLead =
        kStays ? kSteps : (kTiling.stages > 3 ? kTiling.stages - 2 : kTiling.stages - 1);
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
    using Sources = Array<const In*, 2>;
    /// Two halves share a word if they are loaded together.
    static constexpr bool kPairs = sizeof(In) == 2 && kIn.run > 1;
    using Bits = Array<unsigned, kPairs ? kOwn / 2 : kOwn>;
    using Loaded = Array<Array<Bits, kLaneRows>, kGroups>;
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
    /// Where it is in a list among the constants.
    __device__ static int slotOf(int group, int t, int j) { return (group * kGroup) + (t * kOwn) + j; }
    /// Every other layer goes from the last row to the first. It then begins with rows that are still in the
    /// cache.
    /// A lane whose row would be past the end repeats the last one, and stores the same numbers as its owner.
    __device__ unsigned rowOf(unsigned tile, int r) const {
        const unsigned block = (backwards_ ? tiles_ - 1 - tile : tile) / kSlices;
        return min((block * kRows) + (threadIdx.x / kLanes * 8 * kLaneRows) + (lane() / 4) + (8 * r), rows_ - 1);
    }
    /// The last tile of a row may overlap the one before it.
    __device__ static int firstGroupOf(unsigned tile) {
        return min(static_cast<int>(tile % kSlices) * kTiling.width, kPaddedOutputs - kTiling.width) / kGroup;
    }

    __device__ const float* list(int offset) const { return reinterpret_cast<const float*>(constants_) + offset; }
    __device__ const char* weights(int group, int column) const {
        return reinterpret_cast<const char*>(list(kWeights)) + (group * kGroupStep) +
               (column / kTile * kEightColumns);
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
                : "l"(list(offset + (i / 2 * length) + slotOf(group, lane() % 4, i % 2 * 4))));
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                own[(i % 2 * 4) + j][i / 2] = four[j];
            }
        }
        return own;
    }

    __device__ void fill(unsigned turn) const {
        if (const unsigned tile = blockIdx.x + (turn / kSteps * gridDim.x); tile < tiles_) {
            ring_.template fill<kGroups>(
                turn, weights(static_cast<int>(turn % kSteps) * kGroups, firstGroupOf(tile) * kGroup), kGroupStep);
        }
    }

    __device__ Sources sourcesOf(unsigned tile) const {
        return {in_ + Own::inRow(rowOf(tile, 0)), in_ + Own::inRow(rowOf(tile, 1))};
    }

    __device__ static bool isInput(int place) { return kIn.count % (kGroup * kGroups) == 0 || place < kIn.count; }

    /// Woven inputs are read once, and must not push the constants out of the first-level cache.
    template <int Count>
    __device__ static Run<unsigned, Count> loadWords(const In* from) {
        if constexpr (kIn.woven && Count == 4) {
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
        for (int i = 0; i < kGroups * kOwn * kLaneRows; i += Count) {
            const int j = i % kOwn;
            const int place = placeOf(kIn.run, (step * kGroups) + (i / kOwn / kLaneRows), lane() % 4, j);
            const In* from =
                addressOf(rows[i / kOwn % kLaneRows], kIn, Own::inColumn, step * kGroups, i / kOwn / kLaneRows, j);
            Bits& bits = loaded[i / kOwn / kLaneRows][i / kOwn % kLaneRows];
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

    __device__ __forceinline__ void load(Loaded& loaded, const Sources& rows, int step) const {
        if (kIn.aligned || kIn.run == 1 || isAligned(in_, kIn.run * sizeof(In))) {
            loadRuns<kIn.run>(loaded, rows, step);
        } else {
            loadRuns<1>(loaded, rows, step);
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

    /// Makes floats of the sums of bytes, and marks a row as lost if any of its lanes has met NaN.
    __device__ static void toFloats(Sums& sums, const Array<unsigned, 2>& nans) {
#pragma unroll
        for (int i = 0; i < kTiling.width / 4; ++i) {
            Pair& sum = sums[i / 2][i % 2];
            sum = {static_cast<float>(__float_as_int(sum.x)), static_cast<float>(__float_as_int(sum.y))};
            if (i < 2 && (__ballot_sync(kAllLanes, static_cast<int>(nans[i])) >> (lane() / 4 * 4) & 0xFU) != 0) {
                sum.x = __uint_as_float(kNanBits);
            }
        }
    }

    __device__ GroupFactors factorsOf(const Array<Bits, kLaneRows>& bits, int group,
                                      Array<unsigned, 2>& nans) const {
        const auto operands =
            ownOf<Before::kOperands>(kBefore, kPaddedInputs, min(group, (kPaddedInputs / kGroup) - 1));
        const auto input = [&](int r, int j) {
            const float value = Before::of(numberOf(bits[r], j), operands[j].items);
            return Before::kNone || isInput(placeOf(kIn.run, group, lane() % 4, j)) ? value : 0;
        };
        GroupFactors factors{};
#pragma unroll
        for (int i = 0; i < 2 * kWords; i += 2 / kLaneRows) {
            const int w = i / 2;
            unsigned& word = factors[i / 4][i % 4];
            if constexpr (kBytes) {
                word = bytesOf(bits[i % 2][2 * w], bits[i % 2][(2 * w) + 1], nans[i % 2]);
            } else if constexpr (!kSingle && kPairs && Before::kNone) {
                // The top bit of the rows is 0. A plain copy would be moved in among the products, which would
                // then wait for each other.
                word = bits[i % 2][w] | rows_ >> 31;
            } else if constexpr (!kSingle) {
                word = pack({input(i % 2, 2 * w), input(i % 2, (2 * w) + 1)});
            } else {
                const float value = input(i % 2, w);
                word = highPart(value, kHalfOfTf32);
                factors[(kWords / 2) + (i / 4)][i % 4] = __float_as_uint(value - __uint_as_float(word));
            }
        }
        return factors;
    }

    /// Begins to add one instruction's products to the sums, or with `keeps` = 0 to put them in their place.
    __device__ static void multiply(Sums& sums, const Words& factors, const char* weights, int keeps) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
        // Hopper is told where the weights are, and how far it is to the next word and to the next 8 columns.
        constexpr Size kDistances = (Size{128 / 16} << 16) | (Size{kEightColumns / 16} << 32);
        Own::multiply(sums, factors, kDistances | (sharedAddress(weights) & 0x3FFFFU) / 16, keeps);
#else
#pragma unroll
        for (int tile = 0; tile < kTiling.width / kTile; ++tile) {
            const auto* own = reinterpret_cast<const unsigned*>(weights + (tile * kEightColumns)) + lane();
            sums[tile] = keeps != 0 ? sums[tile] : Tile{};
            (kSingle ? multiplyTf32 : multiplyHalf)(sums[tile], factors, own[0], own[kLanes]);
        }
#endif
    }

    /// Keeps the compiler from moving a use of the sums to the other side of this point.
    __device__ static void pin(Sums& sums) {
#pragma unroll
        for (int i = 0; i < kTiling.width / kTile; ++i) {
            asm volatile(""
                         : "+f"(sums[i][0].x), "+f"(sums[i][0].y), "+f"(sums[i][1].x),
                           "+f"(sums[i][1].y)::"memory");
        }
    }
    __device__ static void pin(GroupFactors& factors) {
#pragma unroll
        for (int i = 0; i < static_cast<int>(sizeof factors / sizeof(Words)); ++i) {
            Words& words = factors[i];
            asm volatile("" : "+r"(words[0]), "+r"(words[1]), "+r"(words[2]), "+r"(words[3])::"memory");
        }
    }

    /// In FP32, each product is made of three in TF32, the small ones first. The tensor cores round their sums
    /// towards zero, so they add up only one group, as a part.
    __device__ __forceinline__ static void multiplyAll(Sums& sums, Array<Sums, kGroups>& parts,
                                                       const Factors& factors, const char* weights) {
        constexpr int kEach = kWords / 2;
#pragma unroll
        for (int i = 0; i < kGroups * kEach * (kSingle ? 3 : 1); ++i) {
            if constexpr (!kSingle) {
                multiply(sums, factors[i / kEach][i % kEach],
                         weights + (i / kEach * kGroupBytes) + (i % kEach * 256), 1);
            } else {
                const int group = i % kGroups;
                const int n = i / kGroups;
                multiply(parts[group], factors[group][n < kEach ? kEach + n : n % kEach],
                         weights + (group * kGroupBytes) + ((n < 2 * kEach ? n : n % kEach) * 256), n > 0 ? 1 : 0);
            }
        }
    }

    __device__ __forceinline__ void addStep(Sums& sums, Factors& factors, unsigned turn) const {
        Array<Sums, kGroups> parts;
        const auto pinAll = [&] {
#pragma unroll
            for (int g = 0; g < kGroups; ++g) {
                pin(factors[g]);
                pin(kSingle ? parts[g] : sums);
            }
        };
        const char* const weights = ring_.take(turn);
        pinAll();
        BEAMBENCH_ON_HOPPER("wgmma.fence.sync.aligned;");
        multiplyAll(sums, parts, factors, weights);
        BEAMBENCH_ON_HOPPER("wgmma.commit_group.sync.aligned;");
        if constexpr (!kStays) {
            fill(turn + kLead);
        }
        BEAMBENCH_ON_HOPPER("wgmma.wait_group.sync.aligned 0;");
        pinAll();
        if constexpr (!kStays) {
            ring_.release(turn);
        }
#pragma unroll
        for (int i = 0; i < (kSingle ? kGroups * kTiling.width / 4 : 0); ++i) {
            const int n = i / kGroups;
            Pair& sum = sums[n / 2][n % 2];
            const Pair& part = parts[i % kGroups][n / 2][n % 2];
            sum = {sum.x + part.x, sum.y + part.y};
        }
    }

    /// Stores `Count` numbers at once. A woven row is filled up to a whole group.
    template <int Count>
    __device__ static void storeRuns(Out* row, int first, int more, const Array<float, kOwn>& values) {
#pragma unroll
        for (int j = 0; j < kOwn; j += Count) {
            const int place = placeOf(kOut.run, first + more, lane() % 4, j);
            Out* const to = addressOf(row, kOut, Own::outColumn, first, more, j);
            if (!kOut.woven && kOut.count % kGroup != 0 && place >= kOut.count) {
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

    /// Returns the largest result of each row.
    __device__ __forceinline__ Array<float, 2> store(const Sums& sums, unsigned tile) const {
        const float unit = *list(0);
        const Array<Out*, 2> rows{out_ + Own::outRow(rowOf(tile, 0)), out_ + Own::outRow(rowOf(tile, 1))};
        Array<float, 2> largest{};
#pragma unroll
        for (int g = 0; g < kTiling.width / kGroup; ++g) {
            const int group = firstGroupOf(tile) + g;
            const auto lists = ownOf<1 + After::kOperands>(kBias, kPaddedOutputs, group);
#pragma unroll
            for (int r = 0; r < kLaneRows; ++r) {
                Array<float, kOwn> values;
#pragma unroll
                for (int j = 0; j < kOwn; ++j) {
                    const Pair& sum = sums[(4 * g) + (j / 2)][r];
                    values[j] = After::of(fmaf(j % 2 == 0 ? sum.x : sum.y, unit, lists[j][0]), &lists[j][1]);
                    largest[r] = fmaxf(largest[r], fabsf(values[j]));
                }
                if (kOut.aligned || kOut.run == 1 || isAligned(out_, kOut.run * sizeof(Out))) {
                    storeRuns<kOut.run>(rows[r], firstGroupOf(tile), g, values);
                } else {
                    storeRuns<1>(rows[r], firstGroupOf(tile), g, values);
                }
            }
        }
        return largest;
    }

    /// An input beyond the range of the tensor cores spoils every sum of its row.
    __device__ __forceinline__ void finish(const Sums& sums, unsigned tile) const {
        const Array<bool, 2> lost{!isFinite(sums[0][0].x), !isFinite(sums[0][1].x)};
        const Array<float, 2> largest = store(sums, tile);
#pragma unroll 1
        for (int r = 0; r < kLaneRows; ++r) {
            const bool isLost = r == 0 ? lost[0] : lost[1];
            const bool spills = kOut.woven && (r == 0 ? largest[0] : largest[1]) >= kFirstBeyondHalf;
            if (isLost || spills) {
                redo(rowOf(tile, r), firstGroupOf(tile), isLost);
            }
        }
        __syncwarp();
    }

    template <class Steps>
    __device__ float applied(float value, int offset, int length) const {
        Array<float, Steps::kOperands + 1> operands{};
#pragma unroll
        for (int i = 0; i < Steps::kOperands; ++i) {
            operands[i] = *list(offset + (i * length));
        }
        return Steps::of(value, operands.items);
    }

    /// One sum without the tensor cores, and so with the range of FP32. `column` is in the order of the weights.
    __device__ float plainSum(unsigned row, int column) const {
        float sum = 0;
#pragma unroll 1
        for (int slot = 0; slot < kPaddedInputs && apply<Function::IsNan, 0>(sum, sum) == 0; ++slot) {
            const int t = slot % kGroup / kOwn;
            const int j = slot % kOwn;
            const int place = placeOf(kIn.run, slot / kGroup, t, j);
            if (place >= kIn.count) {
                continue;
            }
            float input = widen(in_[Own::inRow(row) + Own::inColumn(place)]);
            if (kIn.woven && fabsf(input) >= kFirstBeyondHalf) {
                input = inSpill_[(row * kIn.count) + place];
            }
            input = applied<Before>(input, kBefore + slot, kPaddedInputs);
            const char* word =
                weights(slot / kGroup, column) + (j * kWords / kOwn * 128) + (column % kTile * 16) + (t * 4);
            const auto* parts = reinterpret_cast<const float*>(word);
            if constexpr (kSingle) {
                sum = fmaf(input, parts[0] + parts[kEightColumns / 8], sum);
            } else if constexpr (kBytes) {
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
            const int place = placeOf(kOut.run, group, t, j);
            if (place >= kOut.count) {
                continue;
            }
            const float sum = plainSum(row, (group * kGroup) + (j / 2 * kTile) + (2 * t) + (j % 2));
            const float value = applied<After>(fmaf(sum, *list(0), *list(kBias + slotOf(group, t, j))),
                                               kAfter + slotOf(group, t, j), kPaddedOutputs);
            if (lost) {
                put(out_[Own::outRow(row) + Own::outColumn(place)], value);
            }
            if (kOut.woven) {
                outSpill_[(row * kOut.count) + place] = value;
            }
        }
    }

    Out* out_;
    const In* in_;
    const char* constants_;
    float* outSpill_;
    const float* inSpill_;
    unsigned rows_;
    unsigned tiles_;
    bool backwards_;
    Ring<kTiling.stages, kGroups * kGroupBytes, kTiling.warps> ring_;
};

}  // namespace beambench::inference::device
