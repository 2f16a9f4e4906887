#include "bench/workloads/inference/model_on_arrays.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {

ModelOnArrays::ModelOnArrays(const std::filesystem::path& file, inference::Precision precision, Backend backend)
    : name_(file),
      onnx_(db::readModelFile(file)),
      precision_(precision),
      backend_(inference::chooseBackend(backend)) {
    try {
        inputs_ = inference::parseGraph(onnx_).inputs;
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name_, error.what()));
    }
}

std::uint64_t ModelOnArrays::prepare(std::span<const db::NumberArray* const> arrays) {
    const std::vector<std::size_t> rowShape =
        arrays.empty() ? std::vector<std::size_t>() : rowShapeOf(*arrays.front());
    if (!engine_ || rowShape != rowShape_) {
        engine_.reset();
        model_ = std::make_unique<inference::Model>(onnx_, name_, rowShape);
        rowShape_ = rowShape;
    }
    const std::uint64_t rows = rowsIn(arrays, *model_, name_, "array");
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        requireFaithful(*arrays[i], model_->inputs()[i].size(), inputs_.at(i));
    }
    if (!engine_) {
        engine_ = makeEngine(*model_, {.precision = precision_, .cache = &cache_}, backend_);
    }
    return rows;
}

void ModelOnArrays::run(std::uint64_t rows, std::span<const void* const> from, std::span<void* const> to,
                        bool onDevice) {
    if (onDevice && backend_ != Backend::Cuda) {
        throw InputError(
            fmt::format("the backend {} cannot read arrays that are on the GPU", backendName(backend_)));
    }
    // Rows that are on the GPU already need no room but the scratch memory, and large blocks are faster.
    constexpr std::size_t kLargerOnDevice = 16;
    const std::size_t together = model_->rowsTogether();
    const std::size_t block =
        std::max<std::size_t>(rowsInBlock(*model_, rows) * (onDevice ? kLargerOnDevice : 1) / together, 1) *
        together;
    std::vector<const void*> in(from.size());
    std::vector<void*> out(to.size());
    for (std::uint64_t first = 0; first < rows; first += block) {
        for (std::size_t i = 0; i < in.size(); ++i) {
            in[i] = static_cast<const float*>(from[i]) + (first * model_->inputs()[i].size());
        }
        for (std::size_t i = 0; i < out.size(); ++i) {
            out[i] = static_cast<float*>(to[i]) + (first * outputs()[i].size());
        }
        const std::size_t count = std::min<std::uint64_t>(block, rows - first);
        if (backend_ == Backend::Cuda && !onDevice) {
            runBlockThroughGpu(count, in, out);
        } else {
            runBlock(count, in, out);
        }
    }
    if (onDevice) {
        cuda::awaitDefaultStream();
    }
}

void ModelOnArrays::runBlock(std::size_t rows, std::span<const void* const> from, std::span<void* const> to) {
    if (const std::size_t bytes = engine_->scratchBytes(rows); bytes > scratch_.bytes().size()) {
        scratch_ = backend_ == Backend::Cuda ? cuda::allocateDevice(bytes) : allocateBuffer(backend_, bytes);
    }
    engine_->run({rows, from, to, scratch_.bytes()});
}

void ModelOnArrays::runBlockThroughGpu(std::size_t rows, std::span<const void* const> from,
                                       std::span<void* const> to) {
    std::vector<Buffer> buffers;
    std::vector<const void*> in;
    std::vector<void*> out;
    for (std::size_t i = 0; i < from.size(); ++i) {
        const std::span numbers(static_cast<const float*>(from[i]), rows * model_->inputs()[i].size());
        in.push_back(buffers.emplace_back(cuda::copyToDevice(std::as_bytes(numbers))).as<void>());
    }
    for (const inference::Port& port : outputs()) {
        out.push_back(buffers.emplace_back(cuda::allocateDevice(rows * port.size() * sizeof(float))).as<void>());
    }
    runBlock(rows, in, out);
    for (std::size_t i = 0; i < to.size(); ++i) {
        cuda::copyToHost(
            out[i], std::as_writable_bytes(std::span(static_cast<float*>(to[i]), rows * outputs()[i].size())));
    }
}

}  // namespace beambench::bench
