#pragma once

#include <string>

#include "beambench/inference.hpp"

namespace beambench::inference::gpu {

/// The machine code for a generated text: from the cache, which may be null, or else from NVRTC. It needs no GPU.
/// Throws BackendUnavailable without NVRTC, and DeviceError if that fails.
[[nodiscard]] std::string machineCode(const std::string& text, int capability, KernelCache* cache);

}  // namespace beambench::inference::gpu
