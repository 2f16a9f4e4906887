#pragma once

// Between two layers in FP16, the numbers are held in FP16 too, and "woven": the same group of 8 rows is in one
// piece. A number beyond FP16's range is then also written to a "spill" in FP32, which is otherwise not touched.

#include "engine/inference/cuda/device/layer.hpp"

namespace beambench::inference::device {

inline constexpr int kGroup = 32;
inline constexpr int kOwn = 8;  ///< the numbers of a group that one lane has

inline constexpr float kFirstBeyondHalf = 65520;

/// Weaves rows of `Count` numbers. A thread makes one run of 8.
template <int Count, class In>
__device__ void weave(Half* out, const In* in, float* spill, unsigned runs) {
    constexpr unsigned kGroups = groupsOf(Count, kGroup);
    followEarlierKernel();
    for (unsigned run = (blockIdx.x * blockDim.x) + threadIdx.x; run < runs; run += gridDim.x * blockDim.x) {
        const unsigned row = run / (4 * kGroups);
        const unsigned first = run % (4 * kGroups) * kOwn;
        Array<float, kOwn> values;
#pragma unroll
        for (int j = 0; j < kOwn; ++j) {
            values[j] = first + j < Count ? widen(in[(row * Count) + first + j]) : 0;
        }
        Words words;
#pragma unroll
        for (int j = 0; j < kOwn; ++j) {
            words[j / 2] = pack({values[j / 2 * 2], values[j | 1]});
            if (fabsf(values[j]) >= kFirstBeyondHalf) {
                spill[(row * Count) + first + j] = values[j];
            }
        }
        reinterpret_cast<Words*>(
            out)[(((row / 8 * kGroups) + (first / kGroup)) * kLanes) + (row % 8 * 4) + (run % 4)] = words;
    }
}

}  // namespace beambench::inference::device
