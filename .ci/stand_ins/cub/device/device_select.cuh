#pragma once

namespace cub {
struct DeviceSelect {
    template <class... Arguments> static cudaError_t If(void* scratch, size_t& bytes, Arguments... arguments) { return cudaSuccess; }
};
}
