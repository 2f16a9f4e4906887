#include "engine/cuda/runtime.hpp"

namespace beambench::cuda {
namespace {

constexpr unsigned kThreads = 256;

__global__ void readAll(const uint4* __restrict__ data, std::size_t count, unsigned* sink) {
    const std::size_t stride = std::size_t{gridDim.x} * kThreads;
    unsigned mixed = 0;
#pragma unroll 4
    for (std::size_t i = (std::size_t{blockIdx.x} * kThreads) + threadIdx.x; i < count; i += stride) {
        const uint4 value = data[i];
        mixed ^= value.x ^ value.y ^ value.z ^ value.w;
    }
    if (mixed == 0x5EED5EEDU) {  // This is almost never true, but makes the compiler keep the loads.
        *sink = mixed;
    }
}

}  // namespace

void launchRead(std::span<const std::byte> bytes, unsigned* sink, unsigned blocks, cudaStream_t stream) {
    const auto* data = reinterpret_cast<const uint4*>(bytes.data());
    readAll<<<blocks, kThreads, 0, stream>>>(data, bytes.size() / sizeof(uint4), sink);
    check(cudaGetLastError(), "launching the read limit");
}

cudaError_t loadReadKernel() {
    cudaFuncAttributes attributes{};
    return cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(readAll));
}

}  // namespace beambench::cuda
