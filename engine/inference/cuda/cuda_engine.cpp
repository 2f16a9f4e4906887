// Loads a model's kernels and queues them. Only the driver's own interface can load code in every CUDA 12.

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "engine/cuda/runtime.hpp"
#include "engine/inference/backends.hpp"
#include "engine/inference/cuda/compiler.hpp"
#include "engine/inference/cuda/generator.hpp"

namespace beambench::inference {
namespace {

void* driverFunction(const char* name) {
    static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) {
        throw BackendUnavailable(fmt::format("the NVIDIA driver has no {}: install a newer one", name));
    }
    return function;
}

#define BEAMBENCH_DRIVER(name) reinterpret_cast<decltype(&(name))>(driverFunction(#name))

void check(CUresult result, const char* operation) {
    if (result != CUDA_SUCCESS) {
        const char* reason = nullptr;
        BEAMBENCH_DRIVER(cuGetErrorString)(result, &reason);
        throw DeviceError(
            fmt::format("CUDA failed {}: {}", operation, reason != nullptr ? reason : "for no known reason"));
    }
}

class CudaEngine final : public BlockEngine {
public:
    CudaEngine(const Model& model, const Config& config) : BlockEngine(model, config) {
        cuda::check(cudaGetDevice(&gpu_), "choosing the GPU");
        const gpu::Target target{
            (10 * attribute(cudaDevAttrComputeCapabilityMajor)) + attribute(cudaDevAttrComputeCapabilityMinor),
            static_cast<std::size_t>(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))};
        code_ = gpu::generate(program(), config, target);
        constants_ = cuda::copyToDevice(code_.constants);
        code_.constants = std::vector<std::byte>();

        CUmodule loaded = nullptr;
        check(BEAMBENCH_DRIVER(cuModuleLoadData)(
                  &loaded, gpu::loadableCode(code_.text, target.capability, config.cache).data()),
              "loading a model's code");
        module_.reset(loaded);
        for (const gpu::Kernel& kernel : code_.kernels) {
            functions_.push_back(prepare(kernel, fmt::format("pass{}", functions_.size())));
        }
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cuda; }
    [[nodiscard]] std::string device() const override { return cuda::gpuName(); }
    [[nodiscard]] std::size_t passes() const override { return functions_.size(); }

private:
    struct Loaded {
        CUfunction function = nullptr;
        std::size_t residentBlocks = 0;
    };

    [[nodiscard]] int attribute(cudaDeviceAttr which) const {
        int value = 0;
        cuda::check(cudaDeviceGetAttribute(&value, which, gpu_), "asking for the GPU's properties");
        return value;
    }

    [[nodiscard]] Loaded prepare(const gpu::Kernel& kernel, const std::string& name) const {
        CUfunction function = nullptr;
        int blocks = 0;
        check(BEAMBENCH_DRIVER(cuModuleGetFunction)(&function, module_.get(), name.c_str()), "finding a kernel");
        check(BEAMBENCH_DRIVER(cuFuncSetAttribute)(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                   static_cast<int>(kernel.sharedBytes)),
              "giving a kernel its shared memory");
        check(BEAMBENCH_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(
                  &blocks, function, static_cast<int>(kernel.threads), kernel.sharedBytes),
              "sizing a kernel's grid");
        return {function, static_cast<std::size_t>(blocks * attribute(cudaDevAttrMultiProcessorCount))};
    }

    /// This is a multiple of 8, so that every block's rows are as well aligned as the first block's.
    [[nodiscard]] std::size_t blockItems() const override {
        constexpr std::size_t kMostNumbers = std::size_t{1} << 26;
        return code_.scratch == 0 ? SIZE_MAX : roundUp(groupsOf(kMostNumbers, code_.scratch), 8);
    }
    [[nodiscard]] std::size_t bytesFor(std::size_t items) const override {
        return items * code_.scratch * sizeof(float);
    }

    [[nodiscard]] const void* addressOf(const Block& block, std::size_t t) const {
        const Tensor& tensor = code_.tensors[t];
        switch (tensor.role) {
            case Role::Constant:
                return constants_.as<std::byte>() + tensor.place;
            case Role::Input:
                return inputOf(block, tensor);
            case Role::Output:
                return outputOf(block, tensor);
            case Role::Scratch:
                break;
        }
        return block.call.scratch.data() + (tensor.place * block.items * sizeof(float));
    }

    void runBlock(const Block& block) const override {
        // A thread that has not used the GPU yet has no context.
        cuda::check(cudaSetDevice(gpu_), "choosing the GPU");
        for (std::size_t i = 0; i < functions_.size(); ++i) {
            const gpu::Kernel& kernel = code_.kernels[i];
            const void* result = addressOf(block, kernel.result);
            const void* a = addressOf(block, kernel.a);
            const void* b = kernel.b ? addressOf(block, *kernel.b) : constants_.as<std::byte>() + kernel.constants;
            std::size_t units = block.items * kernel.unitsInItem;
            std::array<void*, 4> arguments{&result, &a, &b, &units};
            const std::size_t blocks =
                std::min(groupsOf(units * kernel.spread, kernel.unitsInBlock),
                         std::max<std::size_t>(functions_[i].residentBlocks / kernel.slices, 1));
            check(launch_(functions_[i].function, static_cast<unsigned>(blocks), kernel.slices, 1, kernel.threads,
                          1, 1, static_cast<unsigned>(kernel.sharedBytes),
                          static_cast<CUstream>(block.call.stream), arguments.data(), nullptr),
                  "queueing a model's kernel");
        }
    }

    decltype(&cuLaunchKernel) launch_ = BEAMBENCH_DRIVER(cuLaunchKernel);
    int gpu_ = 0;
    gpu::Code code_;
    std::unique_ptr<CUmod_st, decltype(&cuModuleUnload)> module_{nullptr, BEAMBENCH_DRIVER(cuModuleUnload)};
    /// Freeing this waits for the GPU, so the code is unloaded only after the kernels have finished.
    Buffer constants_;
    std::vector<Loaded> functions_;
};

}  // namespace

std::unique_ptr<Engine> makeCudaEngine(const Model& model, const Config& config) {
    return std::make_unique<CudaEngine>(model, config);
}

}  // namespace beambench::inference
