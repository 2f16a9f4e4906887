#pragma once

// Prefix sums over a block of kThreads threads. For device code only.

#include <cstdint>

namespace beambench::calo::gpu {

inline constexpr unsigned kWarp = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFFU;
inline constexpr unsigned kThreads = 512;
inline constexpr unsigned kWarps = kThreads / kWarp;

struct Prefix {
    std::uint32_t before;  ///< the result over the block's earlier threads
    std::uint32_t total;
};

struct Add {
    __device__ std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const { return a + b; }
};
struct Larger {
    __device__ std::uint32_t operator()(std::uint32_t a, std::uint32_t b) const { return max(a, b); }
};

/// Every thread of the block must call this. Combining any value with 0 must leave it unchanged.
template <class Combine>
__device__ Prefix prefix(std::uint32_t value, Combine combine) {
    __shared__ std::uint32_t warpTotals[kWarps];  // NOLINT(*-avoid-c-arrays)
    const unsigned lane = threadIdx.x % kWarp;
    for (unsigned distance = 1; distance < kWarp; distance *= 2) {
        const std::uint32_t earlier = __shfl_up_sync(kAllLanes, value, distance);
        value = combine(value, lane >= distance ? earlier : 0);
    }
    const std::uint32_t earlier = __shfl_up_sync(kAllLanes, value, 1);
    __syncthreads();
    if (lane == kWarp - 1) {
        warpTotals[threadIdx.x / kWarp] = value;
    }
    __syncthreads();
    Prefix result{lane == 0 ? 0 : earlier, 0};
    for (unsigned warp = 0; warp < kWarps; ++warp) {
        result.before = combine(result.before, warp < threadIdx.x / kWarp ? warpTotals[warp] : 0);
        result.total = combine(result.total, warpTotals[warp]);
    }
    return result;
}

}  // namespace beambench::calo::gpu
