// NVRTC is loaded when it is first needed, so the program starts without it.

#include "engine/inference/cuda/compiler.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <array>

#include "beambench/errors.hpp"
#include "engine/inference/backends.hpp"

namespace beambench::inference {
namespace {

constexpr std::array kHeaderNames{"engine/inference/function.hpp",
                                  "engine/inference/cuda/device/chain.hpp",
                                  "engine/inference/cuda/device/layer.hpp",
                                  "engine/inference/cuda/device/library.cu",
                                  "engine/inference/cuda/device/numbers.hpp",
                                  "engine/inference/cuda/device/operations.hpp"};
// clang-format off
constexpr std::array<const char*, kHeaderNames.size()> kHeaders{
#include "function.hpp.inc"
    ,
#include "chain.hpp.inc"
    ,
#include "layer.hpp.inc"
    ,
#include "library.cu.inc"
    ,
#include "numbers.hpp.inc"
    ,
#include "operations.hpp.inc"
};
// clang-format on

std::string libraryName() {
    return fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
}

void* library() {
    static void* const loaded = [] {
        void* found = dlopen(libraryName().c_str(), RTLD_LAZY);
        return found != nullptr ? found
                                : dlopen((BEAMBENCH_CUDA_LIBRARIES "/" + libraryName()).c_str(), RTLD_LAZY);
    }();
    return loaded;
}

#define BEAMBENCH_NVRTC(name) reinterpret_cast<decltype(&(name))>(dlsym(library(), #name))

void check(nvrtcResult result, const std::string& log = "") {
    if (result != NVRTC_SUCCESS) {
        throw DeviceError(fmt::format("NVRTC failed to compile the model: {}\n{}",
                                      BEAMBENCH_NVRTC(nvrtcGetErrorString)(result), log));
    }
}

std::string compile(const std::string& text, int capability) {
    if (const std::string problem = whyNoCompiler(); !problem.empty()) {
        throw BackendUnavailable(problem);
    }
    nvrtcProgram program = nullptr;
    check(BEAMBENCH_NVRTC(nvrtcCreateProgram)(&program, text.c_str(), "model.cu", kHeaders.size(), kHeaders.data(),
                                              kHeaderNames.data()));
    const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(
        &program, BEAMBENCH_NVRTC(nvrtcDestroyProgram));
    const auto take = [&](auto sizeOf, auto copy) {
        std::size_t size = 0;
        check(sizeOf(program, &size));
        std::string bytes(size, '\0');
        check(copy(program, bytes.data()));
        return bytes;
    };
    // If the compiler could fuse multiplications and additions, a row's rounding might depend on its place in a
    // warp.
    const std::string architecture = fmt::format("--gpu-architecture=sm_{}", capability);
    std::vector options{architecture.c_str(), "--std=c++17", "--fmad=false"};
    // From version 12.9 on, NVRTC has a cache of its own. It would keep a second copy, and make a first
    // compilation look faster than it is.
    std::pair version{0, 0};
    check(BEAMBENCH_NVRTC(nvrtcVersion)(&version.first, &version.second));
    if (version >= std::pair{12, 9}) {
        options.push_back("--no-cache");
    }
    const nvrtcResult result =
        BEAMBENCH_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(options.size()), options.data());
    check(result, take(BEAMBENCH_NVRTC(nvrtcGetProgramLogSize), BEAMBENCH_NVRTC(nvrtcGetProgramLog)));
    return take(BEAMBENCH_NVRTC(nvrtcGetCUBINSize), BEAMBENCH_NVRTC(nvrtcGetCUBIN));
}

/// The FNV-1a hash, as 16 hexadecimal digits.
std::string digest(std::string_view bytes) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
    }
    return fmt::format("{:016x}", hash);
}

}  // namespace

std::string whyNoCompiler() {
    return library() != nullptr ? ""
                                : fmt::format(
                                      "{} was not found: install the CUDA Toolkit's NVRTC, and put its folder "
                                      "on LD_LIBRARY_PATH",
                                      libraryName());
}

std::string gpu::machineCode(const std::string& text, int capability, KernelCache* cache) {
    std::string source = text;
    for (const char* header : kHeaders) {
        source += header;
    }
    const std::string key = fmt::format("sm{}-cuda{}-{}", capability, CUDART_VERSION, digest(source));
    const auto entryOf = [&](const std::string& code) { return digest(code + key + source) + code; };
    if (const auto entry = cache != nullptr ? cache->find(key) : std::nullopt) {
        std::string code = entry->substr(std::min(entry->size(), digest("").size()));
        if (entryOf(code) == *entry) {
            return code;
        }
    }
    std::string code = compile(text, capability);
    if (cache != nullptr) {
        cache->keep(key, entryOf(code));
    }
    return code;
}

}  // namespace beambench::inference
