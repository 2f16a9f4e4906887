#include "beambench/backend.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "engine/cuda/device.hpp"

namespace beambench {
namespace {

constexpr std::array<std::string_view, 5> kNames{"auto", "reference", "cpu", "cuda", "aie"};
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kCacheLine = 64;

}  // namespace

std::string_view backendName(Backend backend) {
    return kNames.at(static_cast<std::size_t>(backend));
}

Backend parseBackend(std::string_view name) {
    return static_cast<Backend>(findNamed("backend", name, kNames) - kNames.begin());
}

Buffer allocateBuffer(Backend backend, std::size_t bytes) {
    if (backend == Backend::Cuda) {
        return cuda::allocatePinned(bytes);
    }
    const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
    const std::size_t padded = (bytes / alignment + 1) * alignment;
    Buffer buffer(std::aligned_alloc(alignment, padded), bytes, [](void* data) { std::free(data); });
    if (buffer.as<void>() == nullptr) {
        throw DeviceError(fmt::format("out of memory for a buffer of {} MB", bytes >> 20));
    }
    if (alignment == kHugePage) {
        madvise(buffer.as<void>(), padded, MADV_HUGEPAGE);  // only a hint: ordinary pages serve too
    }
    std::memset(buffer.as<void>(), 0, bytes);
    return buffer;
}

}  // namespace beambench
