#pragma once

// Multiplies a warp's factors by the weights of a tile, on the tensor cores.

#include "engine/inference/cuda/device/tile_layout.hpp"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define BEAMBENCH_ON_HOPPER(instruction) asm volatile(instruction ::: "memory")
#else
#define BEAMBENCH_ON_HOPPER(instruction)
#endif

namespace beambench::inference::device {

template <class Own>
class TileProducts {
    using Layout = TileLayout<Own>;
    using Sums = typename Layout::Sums;
    using GroupFactors = typename Layout::GroupFactors;
    using Factors = typename Layout::Factors;

public:
    /// Adds the products of one step to the sums. `meanwhile` is called while the tensor cores work, and `done` as
    /// soon as they no longer need the weights.
    template <class Meanwhile, class Done>
    __device__ __forceinline__ static void add(Sums& sums, Factors& factors, const char* weights,
                                               const Meanwhile& meanwhile, const Done& done) {
        Array<Sums, Layout::kGroups> parts;
        const auto pinAll = [&] {
#pragma unroll
            for (int g = 0; g < Layout::kGroups; ++g) {
                pin(factors[g]);
                pin(Layout::kSingle ? parts[g] : sums);
            }
        };
        pinAll();
        BEAMBENCH_ON_HOPPER("wgmma.fence.sync.aligned;");
        multiplyAll(sums, parts, factors, weights);
        BEAMBENCH_ON_HOPPER("wgmma.commit_group.sync.aligned;");
        meanwhile();
        BEAMBENCH_ON_HOPPER("wgmma.wait_group.sync.aligned 0;");
        pinAll();
        done();
#pragma unroll
        for (int i = 0; i < (Layout::kSingle ? Layout::kGroups * Layout::kTiling.width / 4 : 0); ++i) {
            const int n = i / Layout::kGroups;
            Pair& sum = sums[n / 2][n % 2];
            const Pair& part = parts[i % Layout::kGroups][n / 2][n % 2];
            sum = {sum.x + part.x, sum.y + part.y};
        }
    }

    /// Makes floats of the sums of bytes, and marks a row as lost if any of its lanes has met NaN.
    __device__ static void toFloats(Sums& sums, const Array<unsigned, 2>& nans) {
#pragma unroll
        for (int i = 0; i < Layout::kTiling.width / 4; ++i) {
            Pair& sum = sums[i / 2][i % 2];
            sum = {static_cast<float>(__float_as_int(sum.x)), static_cast<float>(__float_as_int(sum.y))};
            if (i < 2 && (__ballot_sync(kAllLanes, static_cast<int>(nans[i])) >> (lane() / 4 * 4) & 0xFU) != 0) {
                sum.x = __uint_as_float(kNanBits);
            }
        }
    }

    /// Keeps the compiler from moving a use of the sums to the other side of this point.
    __device__ static void pin(Sums& sums) {
#pragma unroll
        for (int i = 0; i < Layout::kTiling.width / kTile; ++i) {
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

private:
    /// Begins to add one instruction's products to the sums, or with `keeps` = 0 to put them in their place.
    __device__ static void multiply(Sums& sums, const Words& factors, const char* weights, int keeps) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
        // Hopper is told where the weights are, and how far it is to the next word and to the next 8 columns.
        constexpr Size kDistances = (Size{128 / 16} << 16) | (Size{Layout::kEightColumns / 16} << 32);
        Own::multiply(sums, factors, kDistances | (sharedAddress(weights) & 0x3FFFFU) / 16, keeps);
#else
#pragma unroll
        for (int tile = 0; tile < Layout::kTiling.width / kTile; ++tile) {
            const auto* own = reinterpret_cast<const unsigned*>(weights + (tile * Layout::kEightColumns)) + lane();
            sums[tile] = keeps != 0 ? sums[tile] : Tile{};
            (Layout::kSingle ? multiplyTf32 : multiplyHalf)(sums[tile], factors, own[0], own[kLanes]);
        }
#endif
    }

    /// In FP32, each product is made of three in TF32, the small ones first. The tensor cores round their sums
    /// towards zero, so they add up only one group, as a part.
    __device__ __forceinline__ static void multiplyAll(Sums& sums, Array<Sums, Layout::kGroups>& parts,
                                                       const Factors& factors, const char* weights) {
        constexpr int kEach = Layout::kWords / 2;
#pragma unroll
        for (int i = 0; i < Layout::kGroups * kEach * (Layout::kSingle ? 3 : 1); ++i) {
            if constexpr (!Layout::kSingle) {
                multiply(sums, factors[i / kEach][i % kEach],
                         weights + (i / kEach * Layout::kGroupBytes) + (i % kEach * 256), 1);
            } else {
                const int group = i % Layout::kGroups;
                const int n = i / Layout::kGroups;
                multiply(parts[group], factors[group][n < kEach ? kEach + n : n % kEach],
                         weights + (group * Layout::kGroupBytes) + ((n < 2 * kEach ? n : n % kEach) * 256),
                         n > 0 ? 1 : 0);
            }
        }
    }
};

}  // namespace beambench::inference::device
