#pragma once

// Numbers in memory, and the functions of them.

#include "engine/inference/function.hpp"

namespace beambench::inference::device {

using Size = unsigned long long;

inline constexpr int kLanes = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;

template <class T, int Count>
struct Array {
    T items[Count];  // NOLINT(modernize-avoid-c-arrays): NVRTC has no std::array

    __device__ T& operator[](int i) { return items[i]; }
    __device__ const T& operator[](int i) const { return items[i]; }
};

struct Half {
    unsigned short bits;
};

/// Two neighbouring numbers of a row.
struct alignas(8) Pair {
    float x;
    float y;
};

__device__ constexpr int groupsOf(int count, int group) {
    return (count + group - 1) / group;
}

__device__ inline int lane() {
    return static_cast<int>(threadIdx.x) % kLanes;
}

__device__ inline float widen(float value) {
    return value;
}

__device__ inline float widen(Half value) {
    float wide = 0;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
    return wide;
}

__device__ inline void put(float& to, float value) {
    to = value;
}

__device__ inline void put(Half& to, float value) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(to.bits) : "f"(value));
}

/// Packs a pair into one word, as two FP16 numbers.
__device__ inline unsigned pack(Pair pair) {
    unsigned word = 0;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(pair.y), "f"(pair.x));
    return word;
}

__device__ inline bool isFinite(float value) {
    return fabsf(value) < __uint_as_float(0x7F800000);
}

/// Rounds as FP16 does, but a number beyond FP16's range stays finite.
__device__ inline float narrow(float value) {
    Half half{};
    put(half, value);
    const unsigned bits = __float_as_uint(value);
    return isFinite(widen(half)) || !isFinite(value)
               ? widen(half)
               : __uint_as_float((bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFFU);
}

/// ReLU, which passes NaN on, unlike fmaxf.
__device__ inline float rectify(float value) {
#if __CUDA_ARCH__ >= 800
    asm("max.NaN.f32 %0, %0, 0f00000000;" : "+f"(value));
    return value;
#else
    return value < 0 ? 0 : value;
#endif
}

/// `Alpha` has the bits of a float.
template <Function Own, unsigned Alpha>
__device__ float apply(float a, float b) {
    switch (Own) {
        case Function::Relu:
            return rectify(a);
        case Function::Sigmoid:
            return __fdividef(1, 1 + expf(-a));
        case Function::Narrow:
            return narrow(a);
        default:
            return formula(Own, __uint_as_float(Alpha), a, b);
    }
}

}  // namespace beambench::inference::device
