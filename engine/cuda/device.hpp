#pragma once

// What the rest of the bench may ask of the GPU without CUDA's headers. In a build without CUDA, probe() says so
// and the functions that need a GPU throw BackendUnavailable.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "beambench/backend.hpp"

namespace beambench::cuda {

struct Status {
    bool usable = false;
    std::string text;    ///< the GPU's name, or why it cannot be used and what to do
    int capability = 0;  ///< the compute capability, such as 86 for 8.6
};

/// Finds out whether our code runs on the calling thread's GPU, by loading a kernel onto it.
[[nodiscard]] Status probe();
/// The GPUs that the driver shows, whether or not our code runs on them.
[[nodiscard]] int countGpus();

/// Turns Auto into Cuda or Cpu. Throws BackendUnavailable if Cuda is wanted and the thread's GPU is not usable.
[[nodiscard]] Backend resolve(Backend wanted);

/// Chooses the calling thread's GPU, numbered from 0. An empty value changes nothing, and needs no GPU. Throws
/// BackendUnavailable.
void chooseGpu(std::optional<int> gpu);
/// The same, but only if the backend may use a GPU and the machine has any. Call it before resolve(), which then
/// examines this GPU and leaves GPU 0 alone.
void chooseGpuFor(Backend wanted, std::optional<int> gpu);
[[nodiscard]] std::optional<int> chosenGpu();
/// Numbers this process among those of one job on its host, from 0. Such processes take the GPUs in turn:
/// resolve() gives this process's GPU to each thread that has not chosen one.
void setTurnOnHost(int turn);

[[nodiscard]] Buffer allocatePinned(std::size_t bytes);
[[nodiscard]] Buffer copyToDevice(std::span<const std::byte> host);
/// These two wait for the work in the default stream.
void copyToDevice(std::span<const std::byte> host, void* onDevice);
void copyToHost(const void* onDevice, std::span<std::byte> host);
void awaitDefaultStream();
/// Allocates GPU memory and sets it to zero.
[[nodiscard]] Buffer allocateDevice(std::size_t bytes);

/// Copies `rows` pieces of `width` bytes within the GPU. They are `fromStep` and `toStep` bytes apart.
void copyRowsOnDevice(const void* from, std::size_t fromStep, void* to, std::size_t toStep, std::size_t width,
                      std::size_t rows);

/// The GPU in whose memory this address is. Throws InputError if there is none.
[[nodiscard]] int gpuHolding(const void* address);
/// Makes a GPU the calling thread's, and waits for all the work that any library has given it. Returns the GPU
/// that the thread had before.
int enterGpu(int gpu);

/// Records the work that `queue` gives to a stream, as a CUDA graph. Each call of the result runs that work once,
/// and waits for it.
[[nodiscard]] std::function<void()> recorded(const std::function<void(void* stream)>& queue);

/// The energy that the card has used since its driver started, if NVML can tell. It moves in steps of up to 0.1 s.
[[nodiscard]] std::optional<double> joules();

/// The limits that an engine is compared with: the seconds that it takes only to read, or only to copy, all the
/// buffers `rounds` times.
[[nodiscard]] double secondsToRead(std::span<const Buffer> onDevice, int rounds);
[[nodiscard]] double secondsToCopy(std::span<const Buffer> pinned, int rounds);

}  // namespace beambench::cuda
