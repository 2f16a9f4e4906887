#pragma once

// Checked calls and owning handles for the CUDA runtime.

#include <cuda_runtime_api.h>

#include <memory>

#include "engine/cuda/device.hpp"

namespace beambench::cuda {

/// CUDA keeps a call's error as the thread's last error, where the check after a later launch would find it. This
/// removes it from there, so every result must go through this function or through check().
[[nodiscard]] bool failed(cudaError_t result);
/// Throws DeviceError with the operation and CUDA's reason.
void check(cudaError_t result, const char* operation);

struct StreamDeleter {
    void operator()(cudaStream_t stream) const;
};
struct EventDeleter {
    void operator()(cudaEvent_t event) const;
};
/// A stream finishes its work before it is destroyed, so declare it after the memory that it uses.
using Stream = std::unique_ptr<CUstream_st, StreamDeleter>;
using Event = std::unique_ptr<CUevent_st, EventDeleter>;

[[nodiscard]] Stream makeStream();
[[nodiscard]] Event makeEvent(unsigned flags = cudaEventDisableTiming);
[[nodiscard]] bool hasHappened(const Event& event);

/// Says whose blocks start first, when several kernels are waiting for room on the GPU.
enum class Priority : std::uint8_t { Low, High };

/// Kernels and copies that run one after another, always with the same arguments. Launching them all costs the
/// host about as much as launching one of them separately. Nothing may be added after the first launch.
class Graph {
public:
    Graph();
    /// Takes over a graph that was recorded from a stream.
    explicit Graph(cudaGraph_t recorded) : graph_(recorded, cudaGraphDestroy) {}

    /// Keeps a copy of the argument.
    template <class Argument>
    void add(void (*kernel)(Argument), unsigned blocks, unsigned threads, Argument argument,
             Priority priority = Priority::High) {
        addKernel(reinterpret_cast<void*>(kernel), blocks, threads, &argument, priority);
    }
    /// Adds a copy from the GPU to pinned host memory. A graph may have only one, and it must follow a kernel.
    void addDownload(void* to, const void* from, std::size_t bytes);
    /// Changes the size of that copy for the launches from now on.
    void resizeDownload(std::size_t bytes);
    /// The steps that `addSteps` adds run beside those that are added afterwards.
    void branch(const std::function<void()>& addSteps) {
        cudaGraphNode_t fork = last_;
        addSteps();
        last_ = fork;
    }
    void launch(cudaStream_t stream);

private:
    struct Download {
        cudaGraphNode_t node;
        void* to;
        const void* from;
    };

    void addKernel(void* kernel, unsigned blocks, unsigned threads, void* argument, Priority priority);
    [[nodiscard]] cudaGraphExec_t ready();

    std::unique_ptr<CUgraph_st, decltype(&cudaGraphDestroy)> graph_{nullptr, cudaGraphDestroy};
    std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> ready_{nullptr, cudaGraphExecDestroy};
    cudaGraphNode_t last_ = nullptr;
    Download download_{};
};

/// An attribute of the calling thread's GPU. Asking for one is quick.
[[nodiscard]] int attribute(cudaDeviceAttr which);
[[nodiscard]] unsigned multiprocessors();
[[nodiscard]] std::string gpuName();
/// The latest CUDA that the driver supports, such as 12040 for 12.4, or 0 without a driver.
[[nodiscard]] int driverVersion();

/// Reads every whole 16 bytes of `bytes` once.
void launchRead(std::span<const std::byte> bytes, unsigned* sink, unsigned blocks, cudaStream_t stream);
/// Loads that kernel without running it. All kernels are built for the same GPUs, so it stands for them all.
[[nodiscard]] cudaError_t loadReadKernel();

}  // namespace beambench::cuda
