#pragma once

#include "engine/vertex/frame.hpp"

namespace beambench::vertex::gpu {

/// A warp of any width, or an aligned part of one. Its lanes exchange data only by shuffles, always in the same
/// order, so its sums are the same in every lane and in every run.
struct Team {
    using Mask = decltype(__activemask());

    /// `lanes` is a power of two. 0, or more than a warp has, gives the whole warp.
    __device__ explicit Team(unsigned lanes = 0)
        : width(lanes == 0 ? warpSize : lesser<unsigned>(lanes, warpSize)),
          lane(threadIdx.x % width),
          mask(static_cast<Mask>(~0ULL >> (64 - width) << ((threadIdx.x % warpSize) - lane))) {}

    /// Teams in one warp wait for each other, so neighbouring jobs go to different blocks first.
    [[nodiscard]] __device__ std::uint32_t firstJob() const {
        return (threadIdx.x / width * gridDim.x) + blockIdx.x;
    }
    [[nodiscard]] __device__ std::uint32_t teams() const { return gridDim.x * (blockDim.x / width); }

    [[nodiscard]] __device__ bool any(bool value) const { return __any_sync(mask, value ? 1 : 0) != 0; }
    template <class T>
    [[nodiscard]] __device__ T sum(T value) const {
        return reduce(value, [](T a, T b) { return a + b; });
    }
    [[nodiscard]] __device__ double least(double value) const {
        return reduce(value, [](double a, double b) { return lesser(a, b); });
    }
    [[nodiscard]] __device__ double most(double value) const {
        return reduce(value, [](double a, double b) { return greater(a, b); });
    }

    template <class T, class Join>
    [[nodiscard]] __device__ T reduce(T value, const Join& join) const {
        for (auto distance = static_cast<int>(width / 2); distance > 0; distance /= 2) {
            value = join(value, __shfl_xor_sync(mask, value, distance));
        }
        return value;
    }

    std::uint32_t width;
    std::uint32_t lane;
    Mask mask;
};

}  // namespace beambench::vertex::gpu
