#pragma once

// Marks for functions that the CPU and the GPU compile from one source.

#ifdef __CUDACC__
#define BEAMBENCH_SHARED __host__ __device__ inline
#else
#define BEAMBENCH_SHARED inline
#endif

/// Forces inlining, for functions whose array indices must become constants so that the arrays stay in the GPU's
/// registers.
#ifdef __CUDACC__
#define BEAMBENCH_FOLDED __host__ __device__ inline __attribute__((always_inline))
#else
#define BEAMBENCH_FOLDED inline
#endif

namespace beambench {

// Device code cannot call std::min and std::max.
template <class T>
BEAMBENCH_SHARED T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
BEAMBENCH_SHARED T greater(T a, T b) {
    return a < b ? b : a;
}

}  // namespace beambench
