#include "bench/workloads/inference/model_on_arrays.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <thread>

#include "beambench/errors.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {

ModelOnArrays::ModelOnArrays(const std::filesystem::path& file, inference::Precision precision, Backend backend)
    : name_(file),
      onnx_(db::readModelFile(file)),
      precision_(precision),
      backend_(inference::chooseBackend(backend)),
      scratch_(std::max(std::thread::hardware_concurrency(), 1U)) {
    try {
        inputs_ = inference::parseGraph(onnx_).inputs;
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", name_, error.what()));
    }
}

std::uint64_t ModelOnArrays::prepare(Arrays arrays, bool onDevice) {
    if (arrays.size() != inputs_.size() || std::ranges::count(arrays, nullptr) > 0) {
        std::vector<std::string> names;
        for (std::size_t i = 0; i < inputs_.size(); ++i) {
            names.insert(names.end(), i >= arrays.size() || arrays[i] == nullptr ? 1 : 0, inputs_[i].name);
        }
        throw InputError(fmt::format("{}: takes an array for each of its {} inputs, and has none for [{}]", name_,
                                     inputs_.size(), fmt::join(names, ", ")));
    }
    const std::uint64_t rows = load(arrays);
    const std::vector<inference::Port>& ports = model_->inputs();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
        requireFaithful(*arrays[i], ports[i].size(), inputs_[i]);
    }
    if (!engine_) {
        constexpr std::size_t kSampleRows = 512;
        const std::size_t sampled =
            inference::roundUp(std::min(rowsInBlock(*model_, rows), kSampleRows), model_->rowsTogether());
        const bool samples = precision_ == inference::Precision::F16 && !onDevice && rows > 0;
        std::vector<std::vector<double>> sample;
        for (std::size_t i = 0; samples && i < arrays.size(); ++i) {
            arrays[i]->read(0, sample.emplace_back(sampled * ports[i].size()));
        }
        engine_ = makeEngine(
            *model_, {.precision = precision_, .cache = &cache_, .doubles = true, .sample = sample}, backend_);
    }
    return rows;
}

std::uint64_t ModelOnArrays::load(Arrays arrays) {
    Shapes ofRows;
    Shapes whole;
    for (const db::NumberArray* array : arrays) {
        ofRows.push_back(rowShapeOf(*array));
        whole.emplace_back(array->shape().begin(), array->shape().end());
    }
    if (model_ && isWhole_ && shapes_ == whole) {
        return 1;
    }
    bool isLoaded = model_ && !isWhole_ && shapes_ == ofRows;
    try {
        if (!isLoaded) {
            engine_.reset();
            model_.reset();
            model_ = std::make_unique<inference::Model>(inference::Model::withRowShapes(onnx_, name_, ofRows));
            isLoaded = true;
            isWhole_ = false;
            shapes_ = ofRows;
        }
        return rowsIn(arrays, *model_);
    } catch (const InputError& byRows) {
        // If the rows stand alone and each input's first axis counts them, the arrays are simply wrong.
        const auto countsRows = [](const inference::GraphInput& input) {
            return !input.axes || (!input.axes->empty() && !input.axes->front());
        };
        if (isLoaded && std::ranges::all_of(inputs_, countsRows)) {
            throw;
        }
        try {
            loadWhole(whole);
        } catch (const InputError& asWhole) {
            const std::string_view cause = std::string_view(asWhole.what()).substr(name_.size() + 2);
            const bool saysMore = !isLoaded && !std::string_view(byRows.what()).ends_with(cause);
            throw InputError(saysMore ? fmt::format("{}. With each array taken whole: {}", byRows.what(), cause)
                                      : byRows.what());
        }
        return 1;
    }
}

void ModelOnArrays::loadWhole(const Shapes& shapes) {
    model_ = std::make_unique<inference::Model>(inference::Model::withWholeShapes(onnx_, name_, shapes));
    engine_.reset();
    isWhole_ = true;
    shapes_ = shapes;
}

std::vector<std::uint64_t> ModelOnArrays::shapeOf(const inference::Port& output, std::uint64_t rows) const {
    std::vector<std::uint64_t> shape(isWhole_ ? 0 : 1, rows);
    shape.insert(shape.end(), output.shape.begin(), output.shape.end());
    return shape;
}

void ModelOnArrays::run(std::uint64_t rows, std::span<const void* const> from, std::span<void* const> to,
                        bool onDevice) {
    if (onDevice && backend_ != Backend::Cuda) {
        throw InputError(
            fmt::format("the backend {} cannot read arrays that are on the GPU", backendName(backend_)));
    }
    const Rows all{rows, {from.begin(), from.end()}, {to.begin(), to.end()}};
    if (backend_ != Backend::Cuda) {
        runOnAllCores(all);
    } else if (onDevice) {
        runInPlace(all, scratch_.front());
        cuda::awaitDefaultStream();
    } else {
        const std::size_t block = rowsInBlock(*model_, rows);
        for (std::uint64_t first = 0; first < rows; first += block) {
            runThroughGpu(partOf(all, first, block));
        }
    }
}

ModelOnArrays::Rows ModelOnArrays::partOf(const Rows& all, std::size_t first, std::size_t most) const {
    Rows part{std::min(most, all.count - first)};
    for (std::size_t i = 0; i < all.from.size(); ++i) {
        part.from.push_back(static_cast<const std::byte*>(all.from[i]) +
                            (first * rowBytesOf(model_->inputs()[i])));
    }
    for (std::size_t i = 0; i < all.to.size(); ++i) {
        part.to.push_back(static_cast<std::byte*>(all.to[i]) + (first * rowBytesOf(model_->outputs()[i])));
    }
    return part;
}

void ModelOnArrays::runInPlace(const Rows& rows, Buffer& scratch) const {
    if (const std::size_t bytes = engine_->scratchBytes(rows.count); bytes > scratch.bytes().size()) {
        scratch = backend_ == Backend::Cuda ? cuda::allocateDevice(bytes) : allocateBuffer(backend_, bytes);
    }
    engine_->run({rows.count, rows.from, rows.to, scratch.bytes()});
}

void ModelOnArrays::runOnAllCores(const Rows& rows) {
    constexpr double kWorthAThread = 2e7;  // about a millisecond
    const double worth = workOf(*model_->program()) * static_cast<double>(rows.count) /
                         static_cast<double>(model_->rowsTogether()) / kWorthAThread;
    const auto threads = static_cast<std::size_t>(std::clamp(worth, 1.0, static_cast<double>(scratch_.size())));
    const std::size_t share = inference::roundUp(inference::groupsOf(rows.count, threads), model_->rowsTogether());
    std::vector<std::future<void>> helpers;
    for (std::size_t i = 1; i * share < rows.count; ++i) {
        helpers.push_back(
            std::async(std::launch::async, [&, i] { runInPlace(partOf(rows, i * share, share), scratch_[i]); }));
    }
    runInPlace(partOf(rows, 0, share), scratch_.front());
    std::ranges::for_each(helpers, &std::future<void>::get);
}

void ModelOnArrays::runThroughGpu(const Rows& rows) {
    std::vector<Buffer> buffers;
    Rows there{rows.count};
    for (std::size_t i = 0; i < rows.from.size(); ++i) {
        const std::span bytes(static_cast<const std::byte*>(rows.from[i]),
                              rows.count * rowBytesOf(model_->inputs()[i]));
        there.from.push_back(buffers.emplace_back(cuda::copyToDevice(bytes)).as<void>());
    }
    for (const inference::Port& port : model_->outputs()) {
        there.to.push_back(buffers.emplace_back(cuda::allocateDevice(rows.count * rowBytesOf(port))).as<void>());
    }
    runInPlace(there, scratch_.front());
    for (std::size_t i = 0; i < rows.to.size(); ++i) {
        cuda::copyToHost(there.to[i],
                         {static_cast<std::byte*>(rows.to[i]), rows.count * rowBytesOf(model_->outputs()[i])});
    }
}

}  // namespace beambench::bench
