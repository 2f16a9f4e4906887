// Loads a model's kernels and queues them. Only the driver's own interface can load code in every CUDA 12.

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <ranges>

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
    CudaEngine(const Program& program, const Config& config, int capability) : BlockEngine(program, config) {
        cuda::check(cudaGetDevice(&gpu_), "choosing the GPU");
        const gpu::Target target{
            std::min(capability, (10 * cuda::attribute(cudaDevAttrComputeCapabilityMajor)) +
                                     cuda::attribute(cudaDevAttrComputeCapabilityMinor)),
            static_cast<std::size_t>(cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))};
        // An older driver cannot capture kernels that overlap in a graph.
        overlaps_ = target.capability >= 90 && cuda::driverVersion() >= 12030;
        multiprocessors_ = cuda::multiprocessors();
        code_ = gpu::generate(program, config, target);
        constants_ = cuda::copyToDevice(code_.constants);
        code_.constants = std::vector<std::byte>();

        for (const std::string& compiled : gpu::loadableCode(code_.texts, target.capability, config.cache)) {
            CUmodule loaded = nullptr;
            check(BEAMBENCH_DRIVER(cuModuleLoadData)(&loaded, compiled.data()), "loading a model's code");
            modules_.emplace_back(loaded, BEAMBENCH_DRIVER(cuModuleUnload));
        }
        functions_.resize(modules_.size());
        for (const gpu::Kernel& kernel : std::views::join(code_.passes)) {
            functions_[kernel.text] = prepare(kernel);
        }
    }

    [[nodiscard]] Backend backend() const override { return Backend::Cuda; }
    [[nodiscard]] std::string device() const override { return cuda::gpuName(); }
    [[nodiscard]] std::size_t passes() const override { return code_.passes.size(); }

private:
    struct Loaded {
        CUfunction function = nullptr;
        std::size_t residentBlocks = 0;
    };

    [[nodiscard]] Loaded prepare(const gpu::Kernel& kernel) const {
        CUfunction function = nullptr;
        int blocks = 0;
        check(BEAMBENCH_DRIVER(cuModuleGetFunction)(&function, modules_[kernel.text].get(), "pass"),
              "finding a kernel");
        check(BEAMBENCH_DRIVER(cuFuncSetAttribute)(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                   static_cast<int>(kernel.sharedBytes)),
              "giving a kernel its shared memory");
        check(BEAMBENCH_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(
                  &blocks, function, static_cast<int>(kernel.threads), kernel.sharedBytes),
              "sizing a kernel's grid");
        return {function, static_cast<std::size_t>(blocks) * multiprocessors_};
    }

    /// A block's scratch memory is at most 1 GiB. If it can, a block gives each multiprocessor the same number of
    /// tiles, and its rows are as well aligned as the first block's.
    [[nodiscard]] std::size_t blockItems() const override {
        constexpr std::size_t kMostNumbers = std::size_t{1} << 28;
        const std::size_t items =
            std::min(kMostNumbers / std::max<std::size_t>(code_.scratch, 1), code_.mostItems);
        for (const std::size_t multiple : {multiprocessors_ * gpu::kMostTileRows, gpu::kWovenRows}) {
            if (items >= multiple) {
                return items / multiple * multiple;
            }
        }
        return std::max<std::size_t>(items, 1);
    }
    [[nodiscard]] std::size_t bytesFor(std::size_t items) const override {
        return roundUp(items, code_.itemsTogether) * code_.scratch * sizeof(float);
    }

    [[nodiscard]] const std::byte* addressOf(const Block& block, std::size_t t) const {
        if (t == gpu::Argument::kConstants) {
            return constants_.as<std::byte>();
        }
        const Tensor& tensor = code_.tensors[t];
        if (tensor.role == Role::Scratch) {
            return block.call.scratch.data() +
                   (tensor.place * roundUp(block.items, code_.itemsTogether) * sizeof(float));
        }
        return tensor.role == Role::Input ? inputOf(block, tensor).first : outputOf(block, tensor).first;
    }

    void launch(const Block& block, const gpu::Kernel& kernel) const {
        std::array<const void*, gpu::kMostArguments> addresses;
        std::array<void*, gpu::kMostArguments + 1> arguments;
        std::size_t count = 0;
        for (const gpu::Argument& argument : kernel.arguments) {
            addresses[count] = addressOf(block, argument.tensor) + argument.offset;
            arguments[count] = static_cast<void*>(&addresses[count]);
            ++count;
        }
        std::size_t units = block.items * kernel.unitsInItem;
        arguments[count] = &units;

        const Loaded& loaded = functions_[kernel.text];
        const std::size_t together = kernel.keepsSlice ? kernel.slices : 1;
        const std::size_t blocks = std::min(kernel.blocksFor(block.items),
                                            std::max(loaded.residentBlocks / together, std::size_t{1}) * together);
        CUlaunchAttribute overlap{.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
        overlap.value.programmaticStreamSerializationAllowed = 1;
        const CUlaunchConfig config{static_cast<unsigned>(blocks),
                                    1,
                                    1,
                                    static_cast<unsigned>(kernel.threads),
                                    1,
                                    1,
                                    static_cast<unsigned>(kernel.sharedBytes),
                                    static_cast<CUstream>(block.call.stream),
                                    &overlap,
                                    overlaps_ ? 1U : 0U};
        check(launch_(&config, loaded.function, arguments.data(), nullptr), "queueing a model's kernel");
    }

    void runBlock(const Block& block) const override {
        // A thread that has not used the GPU yet has no context.
        cuda::check(cudaSetDevice(gpu_), "choosing the GPU");
        for (const std::vector<gpu::Kernel>& choices : code_.passes) {
            launch(block, *std::ranges::min_element(choices, {}, [&](const gpu::Kernel& kernel) {
                       return groupsOf(kernel.blocksFor(block.items), multiprocessors_) * kernel.clocks;
                   }));
        }
    }

    decltype(&cuLaunchKernelEx) launch_ = BEAMBENCH_DRIVER(cuLaunchKernelEx);
    int gpu_ = 0;
    std::size_t multiprocessors_ = 1;
    bool overlaps_ = false;
    gpu::Code code_;
    std::vector<std::unique_ptr<CUmod_st, decltype(&cuModuleUnload)>> modules_;
    /// Freeing this waits for the GPU, so the code is unloaded only after the kernels have finished.
    Buffer constants_;
    std::vector<Loaded> functions_;  ///< for each text
};

}  // namespace

std::unique_ptr<Engine> makeCudaEngine(const Program& program, const Config& config, int capability) {
    return std::make_unique<CudaEngine>(program, config, capability);
}

}  // namespace beambench::inference
