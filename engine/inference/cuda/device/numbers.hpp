#pragma once

// Numbers in memory, and the functions of them.

#include "engine/inference/function.hpp"

namespace beambench::inference::device {

using Size = unsigned long long;

inline constexpr int kLanes = 32;
inline constexpr unsigned kAllLanes = 0xFFFFFFFF;
inline constexpr unsigned kNanBits = 0x7FFFFFFF;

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

/// From compute capability 9.0 on, a kernel may start while the one before it still runs. It may read its
/// constants meanwhile, and no other memory. This waits for the earlier kernel to end, and lets the next one
/// start.
__device__ inline void followEarlierKernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

__device__ inline char* sharedMemory() {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays,cppcoreguidelines-avoid-non-const-global-variables): as CUDA has it
    extern __shared__ __align__(128) char memory[];
    return memory;
}

__device__ inline unsigned sharedAddress(const void* memory) {
    return static_cast<unsigned>(__cvta_generic_to_shared(memory));
}

__device__ inline bool isAligned(const void* memory, Size bytes) {
    return reinterpret_cast<Size>(memory) % bytes == 0;
}

inline constexpr int kPiece = 16;  ///< bytes that a lane copies at once

/// Begins a copy of one piece to shared memory.
__device__ inline void fetch(char* to, const char* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(to)), "l"(from) : "memory");
}

__device__ inline double widen(double value) {
    return value;
}

__device__ inline void put(double& to, double value) {
    to = value;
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
    if constexpr (Own == Function::Relu) {
        return rectify(a);
    } else if constexpr (Own == Function::Sigmoid) {
        return __fdividef(1, 1 + expf(-a));
    } else if constexpr (Own == Function::Gelu) {
        return a * fmaf(0.5F, erff(a * 0.70710678F), 0.5F);
    } else if constexpr (Own == Function::Narrow) {
        return narrow(a);
    } else {
        return formula(Own, __uint_as_float(Alpha), a, b);
    }
}

template <Function Own, unsigned Alpha>
__device__ double apply(double a, double b) {
    return Own == Function::Narrow ? narrow(static_cast<float>(a))
                                   : formula<double>(Own, __uint_as_float(Alpha), a, b);
}

}  // namespace beambench::inference::device
