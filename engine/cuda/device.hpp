#pragma once

// What the rest of the bench may ask of the GPU without CUDA's headers. In a build without CUDA, probe() says so
// and the other functions throw BackendUnavailable.

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "beambench/backend.hpp"

namespace beambench::cuda {

struct Status {
    bool usable = false;
    std::string text;  ///< the GPU's name, or why there is none and what to do
};

[[nodiscard]] Status probe();

/// Auto becomes Cuda or Cpu. Throws BackendUnavailable for Cuda without a GPU.
[[nodiscard]] Backend resolve(Backend wanted);

/// For the calling thread, from 0. Nothing leaves it as it is, and needs no GPU. Throws BackendUnavailable.
void chooseGpu(std::optional<int> gpu);
[[nodiscard]] std::optional<int> chosenGpu();

[[nodiscard]] Buffer allocatePinned(std::size_t bytes);
[[nodiscard]] Buffer copyToDevice(std::span<const std::byte> host);
/// These two wait for the work in the default stream.
void copyToDevice(std::span<const std::byte> host, void* onDevice);
void copyToHost(const void* onDevice, std::span<std::byte> host);
void awaitDefaultStream();
/// Zeroed.
[[nodiscard]] Buffer allocateDevice(std::size_t bytes);

/// The energy that the card has used since its driver started, if NVML can tell. It moves in steps of up to 0.1 s.
[[nodiscard]] std::optional<double> joules();

/// The limits that an engine is measured against: seconds to go `rounds` times through all the buffers.
[[nodiscard]] double secondsToRead(std::span<const Buffer> onDevice, int rounds);
[[nodiscard]] double secondsToCopy(std::span<const Buffer> pinned, int rounds);

}  // namespace beambench::cuda
