#pragma once

#include <string>

#include "beambench/inference.hpp"

namespace beambench::inference::gpu {

/// A generated text as code that the driver can load: machine code, or PTX if NVRTC does not know the GPU. It
/// comes from the cache, which may be null, or else from NVRTC. It needs no GPU. Throws BackendUnavailable without
/// a suitable NVRTC, and DeviceError if compiling fails.
[[nodiscard]] std::string loadableCode(const std::string& text, int capability, KernelCache* cache);

}  // namespace beambench::inference::gpu
