// NVRTC is loaded when it is first needed, so the program starts without it.

#include "engine/inference/cuda/compiler.hpp"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <thread>

#include "beambench/errors.hpp"
#include "engine/cuda/runtime.hpp"
#include "engine/inference/backends.hpp"
#include "engine/inference/cuda/compile_options.hpp"

namespace beambench::inference {
namespace {

// The headers that a model's kernels include. They are listed in engine/CMakeLists.txt.
constexpr std::array kHeaderNames{
#include "nvrtc_header_names.inc"
};
constexpr std::array<const char*, kHeaderNames.size()> kHeaders{
#include "nvrtc_header_texts.inc"
};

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

gpu::Nvrtc describeNvrtc() {
    int major = 0;
    int minor = 0;
    int count = 0;
    check(BEAMBENCH_NVRTC(nvrtcVersion)(&major, &minor));
    check(BEAMBENCH_NVRTC(nvrtcGetNumSupportedArchs)(&count));
    gpu::Nvrtc nvrtc{(1000 * major) + (10 * minor), std::vector<int>(static_cast<std::size_t>(count))};
    check(BEAMBENCH_NVRTC(nvrtcGetSupportedArchs)(nvrtc.capabilities.data()));
    return nvrtc;
}

std::string compile(const std::string& text, const gpu::CompileOptions& options) {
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
    std::vector<const char*> arguments(options.arguments.size());
    std::ranges::transform(options.arguments, arguments.begin(),
                           [](const std::string& one) { return one.c_str(); });
    const nvrtcResult result =
        BEAMBENCH_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(arguments.size()), arguments.data());
    check(result, take(BEAMBENCH_NVRTC(nvrtcGetProgramLogSize), BEAMBENCH_NVRTC(nvrtcGetProgramLog)));
    return options.ptx ? take(BEAMBENCH_NVRTC(nvrtcGetPTXSize), BEAMBENCH_NVRTC(nvrtcGetPTX))
                       : take(BEAMBENCH_NVRTC(nvrtcGetCUBINSize), BEAMBENCH_NVRTC(nvrtcGetCUBIN));
}

/// Compiles the texts whose code is still empty, on all cores.
void compileMissing(std::span<const std::string> texts, const gpu::CompileOptions& options,
                    std::vector<std::string>& codes) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t i = next++; i < texts.size(); i = next++) {
            if (codes[i].empty()) {
                codes[i] = compile(texts[i], options);
            }
        }
    };
    const auto missing = static_cast<std::size_t>(std::ranges::count(codes, ""));
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min<std::size_t>(missing, std::thread::hardware_concurrency())) {
        helpers.push_back(std::async(std::launch::async, work));
    }
    work();
    std::ranges::for_each(helpers, &std::future<void>::get);
}

}  // namespace

std::string whyNoCompiler(int capability) {
    if (library() == nullptr) {
        return fmt::format(
            "{} was not found: install the CUDA Toolkit's NVRTC, and put its folder on LD_LIBRARY_PATH",
            libraryName());
    }
    return gpu::compileOptionsFor(describeNvrtc(), capability, cuda::driverVersion()).problem;
}

std::vector<std::string> gpu::loadableCode(std::span<const std::string> texts, int capability,
                                           KernelCache* cache) {
    if (const std::string problem = whyNoCompiler(capability); !problem.empty()) {
        throw BackendUnavailable(problem);
    }
    const Nvrtc nvrtc = describeNvrtc();
    const CompileOptions options = compileOptionsFor(nvrtc, capability, cuda::driverVersion());
    const std::string headers = digest(fmt::to_string(fmt::join(kHeaders, "")));
    const auto keyOf = [&](std::size_t i) { return cacheKey(nvrtc, options, texts[i] + headers); };
    const auto entryOf = [&](std::size_t i, const std::string& code) {
        return digest(code + keyOf(i) + texts[i]) + code;
    };
    std::vector<std::string> codes(texts.size());
    std::vector<std::size_t> missing;
    for (std::size_t i = 0; i < texts.size() && cache != nullptr; ++i) {
        const std::string entry = cache->find(keyOf(i)).value_or("");
        codes[i] = entry.substr(std::min(entry.size(), headers.size()));
        if (entryOf(i, codes[i]) != entry) {
            codes[missing.emplace_back(i)].clear();
        }
    }
    compileMissing(texts, options, codes);
    for (const std::size_t i : missing) {
        cache->keep(keyOf(i), entryOf(i, codes[i]));
    }
    return codes;
}

}  // namespace beambench::inference
