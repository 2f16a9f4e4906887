#pragma once

#include <string>

#include "beambench/inference.hpp"

namespace beambench::inference::gpu {

/// Each generated text as code that the driver can load: machine code, or PTX if NVRTC does not know the GPU. It
/// comes from the cache, which may be null, or else from NVRTC. It needs no GPU. Throws BackendUnavailable without
/// a suitable NVRTC, and DeviceError if compiling fails.
[[nodiscard]] std::vector<std::string> loadableCode(std::span<const std::string> texts, int capability,
                                                    KernelCache* cache);

}  // namespace beambench::inference::gpu
