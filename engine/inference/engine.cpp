#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/backends.hpp"

namespace beambench::inference {
namespace {

bool isUsable(const void* memory, std::size_t alignment) {
    return memory != nullptr && reinterpret_cast<std::uintptr_t>(memory) % alignment == 0;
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
    switch (chooseBackend(backend)) {
        case Backend::Reference:
            return makeReferenceEngine(model, config);
        case Backend::Cuda:
            return makeCudaEngine(model, config);
        default:
            return makeCpuEngine(model, config);
    }
}

void BlockEngine::run(const Call& call) const {
    if (call.inputs.size() != program_->inputs.size() || call.outputs.size() != program_->outputs.size()) {
        throw InputError(fmt::format("the model has {} inputs and {} outputs, but the call has {} and {}",
                                     program_->inputs.size(), program_->outputs.size(), call.inputs.size(),
                                     call.outputs.size()));
    }
    if (call.rows % program_->rowsInItem != 0) {
        throw InputError(
            fmt::format("{0} mixes the rows of the model's batch of {1}, and {2} rows are no multiple of {1}",
                        program_->mixer, program_->rowsInItem, call.rows));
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
    const auto holdsNumbers = [&](const void* memory) { return isUsable(memory, numberBytes()); };
    if (!std::ranges::all_of(call.inputs, holdsNumbers) || !std::ranges::all_of(call.outputs, holdsNumbers)) {
        throw InputError(fmt::format(
            "a call's inputs and outputs must be there, and aligned to the {} bytes of a number", numberBytes()));
    }
    const std::size_t items = call.rows / program_->rowsInItem;
    for (std::size_t first = 0; first < items; first += std::min(blockItems(), items - first)) {
        runBlock({call, first, std::min(blockItems(), items - first)});
    }
}

}  // namespace beambench::inference
