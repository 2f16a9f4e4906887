#include "engine/cuda/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "beambench/errors.hpp"
#include "engine/cuda/choice.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::cuda {
namespace {

std::optional<int>& threadsGpu() {
    thread_local std::optional<int> gpu;
    return gpu;
}

cudaDeviceProp currentDevice() {
    int device = 0;
    check(cudaGetDevice(&device), "choosing the GPU");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device), "asking for the GPU's properties");
    return properties;
}

Loading loadingOf(cudaError_t result) {
    switch (result) {
        case cudaSuccess:
            return Loading::Worked;
        case cudaErrorNoKernelImageForDevice:
        case cudaErrorInvalidDeviceFunction:
            return Loading::NoCode;
        case cudaErrorUnsupportedPtxVersion:
            return Loading::DriverTooOld;
        case cudaErrorJitCompilerNotFound:
        case cudaErrorJitCompilationDisabled:
            return Loading::NoPtxCompiler;
        default:
            return Loading::Failed;
    }
}

/// Alternates between two streams, so that the gaps between launches are not part of the measured time.
template <class Work>
double secondsFor(std::span<const Buffer> buffers, int rounds, Work work) {
    const std::array streams{makeStream(), makeStream()};
    std::size_t turn = 0;
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < rounds; ++round) {
        for (const Buffer& buffer : buffers) {
            work(buffer.bytes(), streams.at(turn++ % streams.size()).get());
        }
    }
    check(cudaDeviceSynchronize(), "timing a limit");
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

bool failed(cudaError_t result) {
    if (result != cudaSuccess) {
        static_cast<void>(cudaGetLastError());
    }
    return result != cudaSuccess;
}

void check(cudaError_t result, const char* operation) {
    if (failed(result)) {
        throw DeviceError(fmt::format("CUDA failed {}: {}", operation, cudaGetErrorString(result)));
    }
}

int countGpus() {
    int count = 0;
    return failed(cudaGetDeviceCount(&count)) ? 0 : count;
}

Status probe() {
    int count = 0;
    if (const cudaError_t result = cudaGetDeviceCount(&count); failed(result) || count == 0) {
        return {.text = fmt::format("no usable NVIDIA GPU ({}); check that nvidia-smi lists one, with a driver "
                                    "for CUDA {}",
                                    cudaGetErrorString(result), CUDART_VERSION / 1000)};
    }
    const cudaDeviceProp device = currentDevice();
    GpuFacts gpu{.name = static_cast<const char*>(device.name),
                 .capability = (device.major * 10) + device.minor,
                 .driverVersion = driverVersion(),
                 .toolkitVersion = CUDART_VERSION};
    // Loading takes memory on the GPU, so a GPU that is too old is spared it.
    if (const cudaError_t result = gpu.capability < kOldestCapability ? cudaSuccess : loadReadKernel();
        failed(result)) {
        gpu.loading = loadingOf(result);
        gpu.reason = cudaGetErrorString(result);
    }
    return statusOf(gpu);
}

std::string gpuName() {
    return static_cast<const char*>(currentDevice().name);
}

int driverVersion() {
    int version = 0;
    return failed(cudaDriverGetVersion(&version)) ? 0 : version;
}

void chooseGpu(std::optional<int> gpu) {
    if (!gpu) {
        return;
    }
    if (const cudaError_t result = cudaSetDevice(*gpu); failed(result)) {
        throw BackendUnavailable(
            fmt::format("GPU {} cannot be used: {}; check it with nvidia-smi", *gpu, cudaGetErrorString(result)));
    }
    threadsGpu() = gpu;
}

std::optional<int> chosenGpu() {
    return threadsGpu();
}

void StreamDeleter::operator()(cudaStream_t stream) const {
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
}

void EventDeleter::operator()(cudaEvent_t event) const {
    cudaEventDestroy(event);
}

Stream makeStream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    return Stream(stream);
}

Event makeEvent(unsigned flags) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags), "creating an event");
    return Event(event);
}

Graph::Graph() {
    cudaGraph_t graph = nullptr;
    check(cudaGraphCreate(&graph, 0), "creating a graph");
    graph_.reset(graph);
}

void Graph::addKernel(void* kernel, unsigned blocks, unsigned threads, void* argument, Priority priority) {
    const cudaKernelNodeParams parameters{kernel, blocks, threads, 0, &argument, nullptr};
    cudaGraphNode_t before = last_;
    check(cudaGraphAddKernelNode(&last_, graph_.get(), before != nullptr ? &before : nullptr,
                                 before != nullptr ? 1 : 0, &parameters),
          "adding a kernel to a graph");
    int low = 0;
    int high = 0;
    check(cudaDeviceGetStreamPriorityRange(&low, &high), "asking for the GPU's priorities");
    cudaKernelNodeAttrValue value{};
    value.priority = priority == Priority::Low ? low : high;
    check(cudaGraphKernelNodeSetAttribute(last_, cudaKernelNodeAttributePriority, &value),
          "setting a kernel's priority");
}

void Graph::addDownload(void* to, const void* from, std::size_t bytes) {
    cudaGraphNode_t before = last_;
    check(cudaGraphAddMemcpyNode1D(&last_, graph_.get(), &before, 1, to, from, bytes, cudaMemcpyDeviceToHost),
          "adding a copy to a graph");
    download_ = {last_, to, from};
}

void Graph::resizeDownload(std::size_t bytes) {
    check(cudaGraphExecMemcpyNodeSetParams1D(ready(), download_.node, download_.to, download_.from, bytes,
                                             cudaMemcpyDeviceToHost),
          "changing a graph's copy");
}

void Graph::launch(cudaStream_t stream) {
    check(cudaGraphLaunch(ready(), stream), "launching a graph");
}

cudaGraphExec_t Graph::ready() {
    if (!ready_) {
        cudaGraphExec_t made = nullptr;
        check(cudaGraphInstantiateWithFlags(&made, graph_.get(), cudaGraphInstantiateFlagUseNodePriority),
              "making a graph ready");
        ready_.reset(made);
    }
    return ready_.get();
}

bool hasHappened(const Event& event) {
    const cudaError_t result = cudaEventQuery(event.get());
    if (result == cudaErrorNotReady) {
        return false;
    }
    check(result, "running a kernel or a copy");
    return true;
}

int attribute(cudaDeviceAttr which) {
    int device = 0;
    check(cudaGetDevice(&device), "choosing the GPU");
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device), "asking for the GPU's properties");
    return value;
}

unsigned multiprocessors() {
    return static_cast<unsigned>(attribute(cudaDevAttrMultiProcessorCount));
}

Buffer allocatePinned(std::size_t bytes) {
    void* data = nullptr;
    check(cudaHostAlloc(&data, std::max<std::size_t>(bytes, 1), cudaHostAllocPortable | cudaHostAllocMapped),
          "allocating pinned memory");
    return {data, bytes, [](void* pinned) { cudaFreeHost(pinned); }};
}

Buffer allocateDevice(std::size_t bytes) {
    void* data = nullptr;
    check(cudaMalloc(&data, std::max<std::size_t>(bytes, 1)), "allocating GPU memory");
    Buffer buffer(data, bytes, [](void* device) { cudaFree(device); });
    check(cudaMemset(data, 0, bytes), "clearing GPU memory");
    // Our streams do not wait for the default stream.
    check(cudaStreamSynchronize(nullptr), "clearing GPU memory");
    return buffer;
}

Buffer copyToDevice(std::span<const std::byte> host) {
    Buffer buffer = allocateDevice(host.size());
    copyToDevice(host, buffer.as<void>());
    return buffer;
}

void copyToDevice(std::span<const std::byte> host, void* onDevice) {
    check(cudaMemcpy(onDevice, host.data(), host.size(), cudaMemcpyHostToDevice), "copying to the GPU");
    check(cudaStreamSynchronize(nullptr), "copying to the GPU");
}

void copyToHost(const void* onDevice, std::span<std::byte> host) {
    check(cudaMemcpy(host.data(), onDevice, host.size(), cudaMemcpyDeviceToHost), "copying from the GPU");
}

void awaitDefaultStream() {
    check(cudaStreamSynchronize(nullptr), "waiting for the GPU");
}

void copyRowsOnDevice(const void* from, std::size_t fromStep, void* to, std::size_t toStep, std::size_t width,
                      std::size_t rows) {
    check(cudaMemcpy2D(to, toStep, from, fromStep, width, rows, cudaMemcpyDeviceToDevice),
          "copying within the GPU");
    awaitDefaultStream();
}

int gpuHolding(const void* address) {
    cudaPointerAttributes found{};
    if (failed(cudaPointerGetAttributes(&found, address)) ||
        (found.type != cudaMemoryTypeDevice && found.type != cudaMemoryTypeManaged)) {
        throw InputError("the array claims to be on a GPU, but its memory is on none that can be used");
    }
    return found.device;
}

int enterGpu(int gpu) {
    int before = 0;
    check(cudaGetDevice(&before), "choosing the GPU");
    chooseGpu(gpu);
    check(cudaDeviceSynchronize(), "waiting for the GPU");
    return before;
}

std::function<void()> recorded(const std::function<void(void*)>& queue) {
    const std::shared_ptr<CUstream_st> stream = makeStream();
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "beginning to record a graph");
    queue(stream.get());
    cudaGraph_t captured = nullptr;
    check(cudaStreamEndCapture(stream.get(), &captured), "recording a graph");
    return [stream, graph = std::make_shared<Graph>(captured)] {
        graph->launch(stream.get());
        check(cudaStreamSynchronize(stream.get()), "waiting for a graph");
    };
}

double secondsToRead(std::span<const Buffer> onDevice, int rounds) {
    const Buffer sink = allocateDevice(sizeof(unsigned));
    const unsigned blocks = multiprocessors() * 8;
    return secondsFor(onDevice, rounds, [&](std::span<const std::byte> bytes, cudaStream_t stream) {
        launchRead(bytes, sink.as<unsigned>(), blocks, stream);
    });
}

double secondsToCopy(std::span<const Buffer> pinned, int rounds) {
    std::size_t largest = 0;
    for (const Buffer& buffer : pinned) {
        largest = std::max(largest, buffer.bytes().size());
    }
    const Buffer target = allocateDevice(largest);
    return secondsFor(pinned, rounds, [&](std::span<const std::byte> bytes, cudaStream_t stream) {
        check(cudaMemcpyAsync(target.as<void>(), bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream),
              "copying to the GPU");
    });
}

}  // namespace beambench::cuda
