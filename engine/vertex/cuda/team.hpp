#pragma once

// The teams of GPU threads that share a step of the vertexer. frame.hpp says what a team must do.

#include "engine/vertex/frame.hpp"

namespace beambench::vertex::gpu {

/// A warp of any width, or an aligned part of one. Its lanes exchange data only by shuffles, always in the same
/// order, so its sums are the same in every lane and in every run.
struct Warp {
    using Mask = decltype(__activemask());

    /// `lanes` is a power of two. 0, or more than a warp has, gives the whole warp.
    __device__ explicit Warp(unsigned lanes = 0)
        : width(lanes == 0 ? warpSize : lesser<unsigned>(lanes, warpSize)),
          lane(threadIdx.x % width),
          mask(static_cast<Mask>(~0ULL >> (64 - width) << ((threadIdx.x % warpSize) - lane))) {}

    /// Teams in one warp wait for each other, so neighbouring jobs go to different blocks first.
    [[nodiscard]] __device__ std::uint32_t firstJob() const {
        return (threadIdx.x / width * gridDim.x) + blockIdx.x;
    }
    [[nodiscard]] __device__ std::uint32_t teams() const { return gridDim.x * (blockDim.x / width); }

    [[nodiscard]] __device__ bool any(bool value) const { return __any_sync(mask, value ? 1 : 0) != 0; }
    [[nodiscard]] __device__ std::uint32_t count(bool value) const {
        return __popcll(__ballot_sync(mask, value ? 1 : 0) & mask);
    }

    template <class T>
    [[nodiscard]] __device__ T sum(T value) const {
        static_assert(sizeof(T) % sizeof(std::uint32_t) == 0);
        for (auto distance = static_cast<int>(width / 2); distance > 0; distance /= 2) {
            std::array<std::uint32_t, sizeof(T) / sizeof(std::uint32_t)> words;
            memcpy(words.data(), &value, sizeof value);
            for (std::uint32_t& word : words) {
                word = __shfl_xor_sync(mask, word, distance);
            }
            T other;
            memcpy(static_cast<void*>(&other), words.data(), sizeof other);
            value = value + other;
        }
        return value;
    }

    std::uint32_t width;
    std::uint32_t lane;
    Mask mask;
};

/// A whole block of `width` threads, for jobs that would keep a single warp busy for too long.
struct Block {
    static constexpr std::uint32_t width = 512;  // NOLINT(readability-identifier-naming): as in a warp's team

    [[nodiscard]] __device__ static std::uint32_t firstJob() { return blockIdx.x; }
    [[nodiscard]] __device__ static std::uint32_t teams() { return gridDim.x; }

    [[nodiscard]] __device__ static std::uint32_t count(bool value) { return __syncthreads_count(value ? 1 : 0); }

    /// Each warp adds up its own values, and the first warp then adds up those sums.
    template <class T>
    [[nodiscard]] __device__ static T sum(T value) {
        constexpr std::uint32_t kMostWarps = width / 32;
        alignas(T) __shared__ std::byte room[(kMostWarps + 1) * sizeof(T)];  // NOLINT(*-avoid-c-arrays)
        T* sums = reinterpret_cast<T*>(room);
        const Warp warp;
        const Warp first(width / warp.width);
        value = warp.sum(value);
        if (warp.lane == 0) {
            sums[threadIdx.x / warp.width] = value;
        }
        __syncthreads();
        if (threadIdx.x < first.width) {
            value = first.sum(sums[threadIdx.x]);
        }
        if (threadIdx.x == 0) {
            sums[kMostWarps] = value;
        }
        __syncthreads();
        return sums[kMostWarps];
    }

    std::uint32_t lane = threadIdx.x;
};

}  // namespace beambench::vertex::gpu
