// Stands in for all CUDA code in a build without nvcc.

#include "beambench/errors.hpp"
#include "engine/amplitude/backends.hpp"
#include "engine/calo/backends.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/backends.hpp"
#include "engine/vertex/backends.hpp"

namespace beambench::cuda {

Status probe() {
    return {.text = "this build has no CUDA; install CUDA Toolkit 12 or later, put nvcc on PATH and build again"};
}

int countGpus() {
    return 0;
}

void chooseGpu(std::optional<int> gpu) {
    if (gpu) {
        throw BackendUnavailable(probe().text);
    }
}

std::optional<int> chosenGpu() {
    return std::nullopt;
}

Buffer allocatePinned(std::size_t /*bytes*/) {
    throw BackendUnavailable(probe().text);
}

Buffer copyToDevice(std::span<const std::byte> /*host*/) {
    throw BackendUnavailable(probe().text);
}

void copyToDevice(std::span<const std::byte> /*host*/, void* /*onDevice*/) {
    throw BackendUnavailable(probe().text);
}

void copyToHost(const void* /*onDevice*/, std::span<std::byte> /*host*/) {
    throw BackendUnavailable(probe().text);
}

void awaitDefaultStream() {
    throw BackendUnavailable(probe().text);
}

Buffer allocateDevice(std::size_t /*bytes*/) {
    throw BackendUnavailable(probe().text);
}

void copyRowsOnDevice(const void* /*from*/, std::size_t /*fromStep*/, void* /*to*/, std::size_t /*toStep*/,
                      std::size_t /*width*/, std::size_t /*rows*/) {
    throw BackendUnavailable(probe().text);
}

int gpuHolding(const void* /*address*/) {
    throw BackendUnavailable(probe().text);
}

int enterGpu(int /*gpu*/) {
    throw BackendUnavailable(probe().text);
}

std::function<void()> recorded(const std::function<void(void*)>& /*queue*/) {
    throw BackendUnavailable(probe().text);
}

std::optional<double> joules() {
    return std::nullopt;
}

double secondsToRead(std::span<const Buffer> /*onDevice*/, int /*rounds*/) {
    throw BackendUnavailable(probe().text);
}

double secondsToCopy(std::span<const Buffer> /*pinned*/, int /*rounds*/) {
    throw BackendUnavailable(probe().text);
}

}  // namespace beambench::cuda

std::unique_ptr<beambench::calo::Engine> beambench::calo::makeCudaEngine(const Config& /*config*/) {
    throw BackendUnavailable(cuda::probe().text);
}

namespace beambench::amplitude {

std::unique_ptr<Engine> makeCudaEngine(const Config& /*config*/) {
    throw BackendUnavailable(cuda::probe().text);
}

QueueOnDevice makeQueueOnDevice(Process /*process*/) {
    throw BackendUnavailable(cuda::probe().text);
}

void generateOnDevice(const Source& /*source*/, std::uint64_t /*first*/, const Points& /*points*/) {
    throw BackendUnavailable(cuda::probe().text);
}

}  // namespace beambench::amplitude

namespace beambench::inference {

std::unique_ptr<Engine> makeCudaEngine(const Program& /*program*/, const Config& /*config*/, int /*capability*/) {
    throw BackendUnavailable(cuda::probe().text);
}

std::string whyNoCompiler(int /*capability*/) {
    return cuda::probe().text;
}

}  // namespace beambench::inference

std::unique_ptr<beambench::vertex::Engine> beambench::vertex::makeCudaEngine(const Config& /*config*/) {
    throw BackendUnavailable(cuda::probe().text);
}
