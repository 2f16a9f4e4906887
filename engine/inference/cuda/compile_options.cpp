#include "engine/inference/cuda/compile_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "engine/cuda/choice.hpp"

namespace beambench::inference::gpu {

CompileOptions compileOptionsFor(const Nvrtc& nvrtc, int capability, int driverVersion) {
    int nearest = 0;
    for (const int known : nvrtc.capabilities) {
        nearest = std::max(nearest, known <= capability ? known : 0);
    }
    const bool ptx = nearest != capability;
    if (nearest == 0 || (ptx && driverVersion != 0 && driverVersion < nvrtc.version)) {
        return {.problem = fmt::format("NVRTC {} makes no code that this driver can run on a GPU of compute "
                                       "capability {}: put the folder of an NVRTC that supports this GPU on "
                                       "LD_LIBRARY_PATH",
                                       cuda::versionText(nvrtc.version), cuda::capabilityText(capability))};
    }
    // Hopper's own instructions for the tensor cores need its letter.
    const char* const variant = !ptx && nearest == 90 ? "a" : "";
    // If the compiler could fuse multiplications and additions, a row's rounding might depend on its place in a
    // warp.
    CompileOptions options{
        .ptx = ptx,
        .arguments = {fmt::format("--gpu-architecture={}_{}{}", ptx ? "compute" : "sm", nearest, variant),
                      "--std=c++17", "--device-as-default-execution-space", "--fmad=false"}};
    // From version 12.9 on, NVRTC has a cache of its own. It would keep a second copy, and make a first
    // compilation look faster than it is.
    if (nvrtc.version >= 12090) {
        options.arguments.emplace_back("--no-cache");
    }
    return options;
}

std::string cacheKey(const Nvrtc& nvrtc, const CompileOptions& options, std::string_view source) {
    return fmt::format("nvrtc{}-{}-{}", nvrtc.version, digest(fmt::to_string(fmt::join(options.arguments, " "))),
                       digest(source));
}

std::string digest(std::string_view bytes) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    }
    return fmt::format("{:016x}", hash);
}

}  // namespace beambench::inference::gpu
