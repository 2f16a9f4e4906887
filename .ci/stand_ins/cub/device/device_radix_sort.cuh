#pragma once

namespace cub {
struct DeviceRadixSort {
    template <class... Arguments> static cudaError_t SortPairs(void* scratch, size_t& bytes, Arguments... arguments) { return cudaSuccess; }
};
}
