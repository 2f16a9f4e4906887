#pragma once

// What to ask of NVRTC for a GPU, and the name under which the result is cached. It needs neither CUDA nor a GPU.

#include <string>
#include <string_view>
#include <vector>

namespace beambench::inference::gpu {

/// The NVRTC that was loaded, which may be older or newer than the toolkit of the build.
struct Nvrtc {
    int version = 0;                ///< such as 12040 for 12.4
    std::vector<int> capabilities;  ///< the compute capabilities that it knows, such as 86 for 8.6
};

struct CompileOptions {
    std::string problem;  ///< why NVRTC cannot serve the GPU, and what to do; empty if it can
    bool ptx = false;     ///< the result is PTX, from which the driver makes the machine code
    std::vector<std::string> arguments;
};

/// Asks for machine code if NVRTC knows the GPU, and else for the PTX of the latest older GPU that it knows.
/// `driverVersion` is 0 where there is no driver.
[[nodiscard]] CompileOptions compileOptionsFor(const Nvrtc& nvrtc, int capability, int driverVersion);

/// The key changes with everything that can change the compiled code.
[[nodiscard]] std::string cacheKey(const Nvrtc& nvrtc, const CompileOptions& options, std::string_view source);

/// The FNV-1a hash, as 16 hexadecimal digits.
[[nodiscard]] std::string digest(std::string_view bytes);

}  // namespace beambench::inference::gpu
