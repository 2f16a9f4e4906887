#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_select.cuh>

#include <algorithm>

#include "engine/cuda/runtime.hpp"
#include "engine/vertex/cuda/kernels.hpp"

namespace beambench::vertex::gpu {
namespace {

struct IsMarked {
    __host__ __device__ bool operator()(std::uint32_t mark) const { return mark != kUnmarked; }
};

// If they get no scratch memory, these two functions only tell how much they need.

std::size_t sort(const Task& task, cudaStream_t stream) {
    std::size_t bytes = task.scratch.size();
    cuda::check(
        cub::DeviceRadixSort::SortPairs(task.scratch.data(), bytes, task.keys, task.sortedKeys, task.marks,
                                        task.sources, task.count, 0, static_cast<int>(task.keyBits), stream),
        "sorting lines");
    return bytes;
}

std::size_t select(const Task& task, unsigned* count, cudaStream_t stream) {
    std::size_t bytes = task.scratch.size();
    cuda::check(cub::DeviceSelect::If(task.scratch.data(), bytes, task.marks, task.selected, count, task.count,
                                      IsMarked{}, stream),
                "selecting lines");
    return bytes;
}

}  // namespace

std::size_t scratchBytesFor(std::uint32_t lines) {
    Task task{};
    task.count = lines;
    task.keyBits = 64;
    return std::max(sort(task, nullptr), select(task, nullptr, nullptr));
}

void launchSort(const Task& task, cudaStream_t stream) {
    sort(task, stream);
}

void launchSelect(const Task& task, unsigned* count, cudaStream_t stream) {
    select(task, count, stream);
}

}  // namespace beambench::vertex::gpu
