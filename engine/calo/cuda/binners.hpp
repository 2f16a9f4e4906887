#pragma once

// The ways in which a warp adds 128 adjacent samples to bins, four from each lane. For device code only.
//
// Each binner is made from the lane's first sample, the fill's length and the width of a bin. Samples past the end
// of the fill must be 0.

#include "engine/calo/cuda/block.hpp"
#include "engine/calo/cuda/kernels.hpp"

namespace beambench::calo::gpu {

inline constexpr unsigned kOwned = 4;
inline constexpr int kAllFour = 0x01010101;

__device__ inline void addAtomically(std::int64_t* target, std::int64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(target), static_cast<unsigned long long>(value));
}

__device__ inline void addAtomically(std::int32_t* target, std::int32_t value) {
    // Unless the compiler knows that this is not shared memory, the thread waits for the addition.
    __builtin_assume(__isGlobal(target) != 0);
    atomicAdd(target, value);
}

// NOLINTBEGIN(*-avoid-c-arrays): std::array is not for device code

/// A thread's four samples in each channel of a batch, and those channels' bins.
struct Batch {
    uint2 packed[kBatch];
    std::int32_t* bins;  ///< those of the first channel
    std::uint32_t binsInChannel;
    std::uint32_t channels;  ///< the fill's channels from the first of this batch on

    /// Adds each channel's value to one of its bins.
    __device__ void add(std::uint32_t bin, const std::int32_t (&values)[kBatch]) const {
#pragma unroll
        for (unsigned k = 0; k < kBatch; ++k) {
            if (k < channels) {
                addAtomically(bins + (bin + (k * binsInChannel)), values[k]);
            }
        }
    }
};

/// A thread's four values, which stay in registers because every index is a constant after unrolling.
struct Four {
    std::int32_t at[kOwned];
};

__device__ inline Four unpack(uint2 packed) {
    return {{static_cast<std::int16_t>(packed.x), static_cast<std::int32_t>(packed.x) >> 16,
             static_cast<std::int16_t>(packed.y), static_cast<std::int32_t>(packed.y) >> 16}};
}

/// The sum of four packed samples, each times its byte of `weights`.
__device__ inline std::int32_t weighed(uint2 packed, int weights) {
    return __dp2a_hi(static_cast<int>(packed.y), weights, __dp2a_lo(static_cast<int>(packed.x), weights, 0));
}

/// The sum over this lane and those before it. The shuffle itself says whether there is such a lane, which saves a
/// third of the instructions.
__device__ inline std::int32_t runningSum(std::int32_t value) {
#pragma unroll
    for (unsigned distance = 1; distance < kWarp; distance *= 2) {
        asm volatile(
            "{ .reg .s32 before; .reg .pred exists;"
            "  shfl.sync.up.b32 before|exists, %0, %1, 0, 0xFFFFFFFF;"
            "  @exists add.s32 %0, %0, before; }"
            : "+r"(value)
            : "r"(distance));
    }
    return value;
}

/// The same for 64 bits, which a single shuffle cannot carry.
__device__ inline std::int64_t runningSum(std::int64_t value) {
    for (unsigned distance = 1; distance < kWarp; distance *= 2) {
        const std::int64_t before = __shfl_up_sync(kAllLanes, value, distance);
        value += threadIdx.x % kWarp >= distance ? before : 0;
    }
    return value;
}

/// Adds a warp's 128 values to bins of any width. Wherever a bin ends, the warp's running sum is added to that bin
/// and taken from the next, so no lane needs to know where its bin began.
class Binner {
public:
    __device__ Binner(std::uint32_t first, std::uint32_t samples, std::uint32_t width) : firstBin_(first / width) {
        for (unsigned i = 0; i < kOwned; ++i) {
            const std::uint32_t next = first + i + 1;
            if (next == samples || (next < samples && next % (kWarp * kOwned) == 0)) {
                closes_ |= 1U << i;
            } else if (next < samples && next % width == 0) {
                closes_ |= 1U << i;
                carries_ |= 1U << i;
            }
        }
    }

    __device__ void add(const Batch& batch) const {
#pragma unroll
        for (unsigned k = 0; k < kBatch; ++k) {
            if (k < batch.channels) {
                const std::uint32_t first = k * batch.binsInChannel;
                add(batch.bins + first, unpack(batch.packed[k]));
            }
        }
    }

    template <class Bin>
    __device__ void add(Bin* bins, const Four& values) const {
        const Bin own = Bin{values.at[0]} + values.at[1] + values.at[2] + values.at[3];
        Bin running = runningSum(own) - own;
        Bin* bin = bins + firstBin_;
#pragma unroll
        for (unsigned i = 0; i < kOwned; ++i) {
            running += values.at[i];
            if ((closes_ >> i & 1U) != 0) {
                addAtomically(bin++, running);
            }
            if ((carries_ >> i & 1U) != 0) {
                addAtomically(bin, -running);
            }
        }
    }

private:
    std::uint32_t firstBin_;
    unsigned closes_ = 0;
    unsigned carries_ = 0;
};

/// Adds a warp's 128 values to bins that are at least as wide as a thread's four. Each of the warp's first lanes
/// adds to one bin, so that all its additions go to the memory together.
class WideBinner {
public:
    __device__ WideBinner(std::uint32_t first, std::uint32_t samples, std::uint32_t width) {
        const unsigned lane = threadIdx.x % kWarp;
        const std::uint32_t warpFirst = first - (lane * kOwned);
        bin_ = (warpFirst / width) + lane;
        hasBin_ = bin_ * width < min(warpFirst + (kWarp * kOwned), samples);
        const std::uint32_t end = min((bin_ + 1) * width, warpFirst + (kWarp * kOwned)) - warpFirst;
        source_ = static_cast<int>((end - 1) / kOwned);
        endsWarp_ = end == kWarp * kOwned;
        const std::uint32_t before = min(width - (first % width), kOwned);
        late_ = before == kOwned ? 0 : kAllFour << (8 * before);
    }

    __device__ void add(const Batch& batch) const {
        const unsigned lane = threadIdx.x % kWarp;
        std::int32_t values[kBatch];
#pragma unroll
        for (unsigned k = 0; k < kBatch; ++k) {
            const std::int32_t running = runningSum(weighed(batch.packed[k], kAllFour));
            const std::int32_t all = __shfl_sync(kAllLanes, running, kWarp - 1);
            const std::int32_t toBinsEnd =
                __shfl_sync(kAllLanes, running - weighed(batch.packed[k], late_), source_);
            const std::int32_t toEnd = endsWarp_ ? all : toBinsEnd;
            values[k] = toEnd - ((lane > 0 ? 1 : 0) * __shfl_up_sync(kAllLanes, toEnd, 1));
        }
        if (hasBin_) {
            batch.add(bin_, values);
        }
    }

private:
    std::uint32_t bin_;
    int source_;  ///< the lane among whose samples this lane's bin ends
    int late_;    ///< a byte for each of this lane's samples, which is 1 if a bin has ended before it in this lane
    bool hasBin_;
    bool endsWarp_;
};

/// For the default width, at which the 16 samples of four lanes make a bin.
class SixteenBinner {
public:
    __device__ SixteenBinner(std::uint32_t first, std::uint32_t samples, std::uint32_t /*width*/)
        : bin_(first / 16), hasBin_(first % 16 == 0 && first < samples) {}

    __device__ void add(const Batch& batch) const {
        std::int32_t sums[kBatch];
#pragma unroll
        for (unsigned k = 0; k < kBatch; ++k) {
            sums[k] = weighed(batch.packed[k], kAllFour);
            sums[k] += __shfl_xor_sync(kAllLanes, sums[k], 1);
            sums[k] += __shfl_xor_sync(kAllLanes, sums[k], 2);
        }
        if (hasBin_) {
            batch.add(bin_, sums);
        }
    }

private:
    std::uint32_t bin_;
    bool hasBin_;
};

/// For bins of one sample. The lanes trade samples, so that they add to adjacent bins.
class SampleBinner {
public:
    __device__ SampleBinner(std::uint32_t first, std::uint32_t /*samples*/, std::uint32_t /*width*/)
        : bin_(first - (threadIdx.x % kWarp * (kOwned - 1))) {}

    __device__ void add(const Batch& batch) const {
        const unsigned lane = threadIdx.x % kWarp;
        for (unsigned first = 0; first < kWarp * kOwned; first += kWarp) {
            const auto owner = static_cast<int>((first + lane) / kOwned);
            std::int32_t values[kBatch];
#pragma unroll
            for (unsigned k = 0; k < kBatch; ++k) {
                const uint2 packed{__shfl_sync(kAllLanes, batch.packed[k].x, owner),
                                   __shfl_sync(kAllLanes, batch.packed[k].y, owner)};
                values[k] = weighed(packed, 1 << (8 * (lane % kOwned)));
            }
            if (bin_ + first < batch.binsInChannel) {
                batch.add(bin_ + first, values);
            }
        }
    }

private:
    std::uint32_t bin_;
};

// NOLINTEND(*-avoid-c-arrays)

}  // namespace beambench::calo::gpu
