#pragma once

// Decides whether a GPU can be used, and which one. It needs neither CUDA nor a GPU: device.cpp supplies the
// facts.

#include <cstdint>

#include "engine/cuda/device.hpp"

namespace beambench::cuda {

inline constexpr int kOldestCapability = 75;

/// What happened when one of our kernels was loaded onto a GPU.
enum class Loading : std::uint8_t {
    Worked,
    NoCode,         ///< the build has neither machine code nor PTX that suits the GPU
    DriverTooOld,   ///< the build has only PTX for the GPU, and the driver does not know that version of PTX
    NoPtxCompiler,  ///< the build has only PTX for the GPU, and the driver's compiler is missing or switched off
    Failed,
};

/// Versions are in CUDA's form, such as 12040 for 12.4.
struct GpuFacts {
    std::string name;
    int capability = 0;
    int driverVersion = 0;   ///< the latest CUDA that the driver supports
    int toolkitVersion = 0;  ///< the CUDA that this program was built with
    Loading loading = Loading::Worked;
    std::string reason;  ///< CUDA's words for a loading that did not work
};

[[nodiscard]] Status statusOf(const GpuFacts& gpu);

/// The GPU for process number `turn` of a host with `gpus` GPUs. Nothing if there is no choice to make.
[[nodiscard]] std::optional<int> gpuInTurn(int turn, int gpus);

/// Such as "12.4" for 12040.
[[nodiscard]] std::string versionText(int version);
/// Such as "8.6" for 86.
[[nodiscard]] std::string capabilityText(int capability);

}  // namespace beambench::cuda
