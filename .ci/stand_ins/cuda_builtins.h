// Declarations of the CUDA built-ins that our kernels use, for clang-tidy alone.
#pragma once

#include <cstring>

#define __CUDACC__
#include <cuda_runtime_api.h>
#include <__clang_cuda_builtin_vars.h>

extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void* stream = nullptr);
extern "C" unsigned cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, void* stream = nullptr);

template <class T> __device__ T min(T a, T b);
template <class T> __device__ T max(T a, T b);
template <class T> __device__ T atomicAdd(T* target, T value);
template <class T> __device__ T atomicMax(T* target, T value);
template <class T> __device__ T atomicOr(T* target, T value);
template <class T> __device__ T __ldg(const T* from);
template <class T> __device__ T __ldcs(const T* from);
template <class T> __device__ void __stcs(T* to, T value);
template <class T> __device__ T __shfl_sync(unsigned lanes, T value, int lane);
template <class T> __device__ T __shfl_up_sync(unsigned lanes, T value, unsigned distance);
template <class T> __device__ T __shfl_xor_sync(unsigned lanes, T value, int distance);
__device__ unsigned __activemask();
__device__ long long __double_as_longlong(double value);
__device__ double __longlong_as_double(long long bits);
__device__ int __any_sync(unsigned lanes, int condition);
__device__ unsigned __ballot_sync(unsigned lanes, int condition);
__device__ int __syncthreads_or(int condition);
__device__ int __syncthreads_count(int condition);
__device__ void __syncwarp();
__device__ int __dp2a_lo(int pair, int bytes, int sum);
__device__ int __dp2a_hi(int pair, int bytes, int sum);
__device__ unsigned __vimin3_s16x2(unsigned a, unsigned b, unsigned c);
__device__ unsigned __vimax3_s16x2(unsigned a, unsigned b, unsigned c);
__device__ unsigned __isGlobal(const void* address);
__device__ int __popc(unsigned bits);
__device__ int __popcll(unsigned long long bits);
__device__ int __clzll(long long bits);
__device__ int __ffsll(long long bits);
__device__ void* memcpy(void* to, const void* from, size_t bytes);
__device__ size_t __cvta_generic_to_shared(const void* address);
__device__ unsigned __float_as_uint(float value);
__device__ float __uint_as_float(unsigned bits);
__device__ float fmaf(float a, float b, float c);
__device__ float fabsf(float value);
__device__ float expf(float value);
__device__ float expm1f(float value);
__device__ float sqrtf(float value);
__device__ float tanhf(float value);
__device__ float truncf(float value);
__device__ float __fdividef(float a, float b);
__device__ float erff(float value);
__device__ float fmaxf(float a, float b);
__device__ int __float_as_int(float value);
