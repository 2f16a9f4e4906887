#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/backends.hpp"
#include "engine/inference/halves.hpp"
#include "engine/inference/levels.hpp"

namespace beambench::inference {
namespace {

bool isUsable(const void* memory, std::size_t alignment) {
    return memory != nullptr && reinterpret_cast<std::uintptr_t>(memory) % alignment == 0;
}

template <class Pointer>
void requireNumbers(std::span<Pointer> ports, const std::vector<Storage>& storages) {
    for (std::size_t i = 0; i < ports.size(); ++i) {
        if (!isUsable(ports[i], bytesOf(storages[i]))) {
            throw InputError(
                fmt::format("a call's inputs and outputs must be there, and aligned to the {} bytes of a number",
                            bytesOf(storages[i])));
        }
    }
}

}  // namespace

std::string_view precisionName(Precision precision) {
    return precision == Precision::F32 ? "f32" : "f16";
}

Backend chooseBackend(Backend wanted) {
    if (wanted == Backend::Aie) {
        throw BackendUnavailable("inference has no aie backend: use cpu or cuda");
    }
    const Backend backend = cuda::resolve(wanted);
    const std::string problem = backend == Backend::Cuda ? whyNoCompiler(cuda::probe().capability) : "";
    if (!problem.empty() && wanted == Backend::Cuda) {
        throw BackendUnavailable("backend cuda: " + problem + ", or use --backend cpu");
    }
    return problem.empty() ? backend : Backend::Cpu;
}

std::unique_ptr<Engine> makeEngine(const Model& model, const Config& config, Backend backend) {
    backend = chooseBackend(backend);
    if (backend == Backend::Reference) {
        return makeReferenceEngine(model, config);
    }
    Program program = *model.program();
    if (config.precision == Precision::F16) {
        chooseHalves(program, config.sample);
    }
    if (backend == Backend::Cpu) {
        return makeCpuEngine(std::move(program), config);
    }
    multiplyLevels(program);
    return makeCudaEngine(program, config);
}

BlockEngine::BlockEngine(const Program& program, const Config& config)
    : inputs_(program.inputs.size()),
      outputs_(program.outputs.size()),
      rowsInItem_(program.rowsInItem),
      mixer_(program.mixer) {
    for (const Tensor& tensor : program.tensors) {
        if (tensor.role == Role::Input || tensor.role == Role::Output) {
            (tensor.role == Role::Input ? inputs_ : outputs_)[tensor.place] = storageOf(tensor, config);
        }
    }
}

void BlockEngine::run(const Call& call) const {
    if (call.inputs.size() != inputs_.size() || call.outputs.size() != outputs_.size()) {
        throw InputError(fmt::format("the model has {} inputs and {} outputs, but the call has {} and {}",
                                     inputs_.size(), outputs_.size(), call.inputs.size(), call.outputs.size()));
    }
    if (call.rows % rowsInItem_ != 0) {
        throw InputError(
            fmt::format("{0} mixes the rows of the model's batch of {1}, and {2} rows are no multiple of {1}",
                        mixer_, rowsInItem_, call.rows));
    }
    if (call.rows == 0) {
        return;
    }
    const std::size_t needed = scratchBytes(call.rows);
    if (call.scratch.size() < needed) {
        throw InputError(fmt::format("{} rows need {} bytes of scratch memory, but the call has {}", call.rows,
                                     needed, call.scratch.size()));
    }
    if (needed > 0 && !isUsable(call.scratch.data(), kAlignment)) {
        throw InputError(fmt::format("a call's scratch memory must be aligned to {} bytes", kAlignment));
    }
    requireNumbers(call.inputs, inputs_);
    requireNumbers(call.outputs, outputs_);
    const std::size_t items = call.rows / rowsInItem_;
    for (std::size_t first = 0; first < items; first += std::min(blockItems(), items - first)) {
        runBlock({call, first, std::min(blockItems(), items - first)});
    }
}

}  // namespace beambench::inference
