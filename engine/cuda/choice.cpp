#include "engine/cuda/choice.hpp"

#include <fmt/core.h>

#include <atomic>

#include "beambench/errors.hpp"

namespace beambench::cuda {
namespace {

std::atomic<int>& turnOnHost() {
    static std::atomic<int> turn = 0;
    return turn;
}

bool mayUseGpu(Backend wanted) {
    return wanted == Backend::Auto || wanted == Backend::Cuda;
}

/// Empty if our code runs on the GPU.
std::string whyUnusable(const GpuFacts& gpu) {
    if (gpu.capability < kOldestCapability) {
        return gpu.name + " is too old; a GPU of compute capability 7.5 or later is needed";
    }
    const std::string rebuild = fmt::format("build again with -DCMAKE_CUDA_ARCHITECTURES={}", gpu.capability);
    switch (gpu.loading) {
        case Loading::Worked:
            return "";
        case Loading::NoCode:
            return fmt::format("this build has no code for {}, which has compute capability {}; {}", gpu.name,
                               capabilityText(gpu.capability), rebuild);
        case Loading::DriverTooOld:
            return fmt::format(
                "the driver must compile this build's code for {0}, but it supports only CUDA {1} and the code is "
                "from CUDA {2}; install a driver for CUDA {2} or later, or {3}",
                gpu.name, versionText(gpu.driverVersion), versionText(gpu.toolkitVersion), rebuild);
        case Loading::NoPtxCompiler:
            return fmt::format(
                "the driver must compile this build's code for {}, but cannot ({}); install the driver's "
                "libnvidia-ptxjitcompiler and unset CUDA_DISABLE_PTX_JIT, or {}",
                gpu.name, gpu.reason, rebuild);
        case Loading::Failed:
            break;
    }
    return fmt::format(
        "{} does not load a kernel ({}); check with nvidia-smi that it has free memory, and that no other process "
        "has exclusive use of it",
        gpu.name, gpu.reason);
}

}  // namespace

Status statusOf(const GpuFacts& gpu) {
    const std::string problem = whyUnusable(gpu);
    return {.usable = problem.empty(), .text = problem.empty() ? gpu.name : problem, .capability = gpu.capability};
}

std::optional<int> gpuInTurn(int turn, int gpus) {
    return turn > 0 && gpus > 1 ? std::optional(turn % gpus) : std::nullopt;
}

std::string versionText(int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

std::string capabilityText(int capability) {
    return fmt::format("{}.{}", capability / 10, capability % 10);
}

void setTurnOnHost(int turn) {
    turnOnHost() = turn;
}

void chooseGpuFor(Backend wanted, std::optional<int> gpu) {
    if (!mayUseGpu(wanted)) {
        return;
    }
    if (const int gpus = countGpus(); gpus > 0 && gpu) {
        chooseGpu(gpu);
    } else if (!chosenGpu()) {
        chooseGpu(gpuInTurn(turnOnHost(), gpus));
    }
}

Backend resolve(Backend wanted) {
    if (!mayUseGpu(wanted)) {
        return wanted;
    }
    Status gpu;
    try {
        chooseGpuFor(wanted, std::nullopt);
        gpu = probe();
    } catch (const BackendUnavailable& error) {
        gpu.text = error.what();
    }
    if (wanted == Backend::Cuda && !gpu.usable) {
        throw BackendUnavailable("backend cuda: " + gpu.text + ", or use --backend cpu");
    }
    return gpu.usable ? Backend::Cuda : Backend::Cpu;
}

}  // namespace beambench::cuda
