#include "bench/tagger/runner.hpp"

#include <fmt/format.h>

#include "beambench/errors.hpp"
#include "engine/cuda/device.hpp"
#include "engine/inference/half.hpp"

namespace beambench::bench {

using namespace inference;

Runner::Runner(const Model& model, const Config& config, Backend backend, std::size_t capacity)
    : model_(model),
      engine_(makeEngine(model, config, backend)),
      onGpu_(engine_->backend() == Backend::Cuda),
      halves_(config.rows == Precision::F16),
      capacity_((capacity + model.rowsTogether() - 1) / model.rowsTogether() * model.rowsTogether()) {
    const auto allocate = [&](std::size_t bytes) {
        bytes = std::max(bytes, kAlignment);
        return onGpu_ ? cuda::allocateDevice(bytes) : allocateBuffer(Backend::Cpu, bytes);
    };
    const std::size_t bytesInColumn = capacity_ * (halves_ ? sizeof(std::uint16_t) : sizeof(float));
    for (const Port& port : model.inputs()) {
        from_.push_back(inputs_.emplace_back(allocate(bytesInColumn * port.size())).as<void>());
    }
    for (const Port& port : model.outputs()) {
        to_.push_back(outputs_.emplace_back(allocate(bytesInColumn * port.size())).as<void>());
    }
    scratch_ = allocate(engine_->scratchBytes(capacity_));
}

void Runner::load(std::size_t port, std::span<const float> rows) {
    std::span<const std::byte> bytes = std::as_bytes(rows);
    if (halves_) {
        staged_.resize(rows.size());
        std::ranges::transform(rows, staged_.begin(), toHalf);
        bytes = std::as_bytes(std::span(staged_));
    }
    if (onGpu_) {
        cuda::copyToDevice(bytes, inputs_.at(port).as<void>());
    } else {
        std::ranges::copy(bytes, inputs_.at(port).as<std::byte>());
    }
}

void Runner::run(std::size_t rows, void* stream) const {
    engine_->run({rows, from_, to_, scratch_.bytes(), stream});
}

void Runner::wait() const {
    if (onGpu_) {
        cuda::awaitDefaultStream();
    }
}

void Runner::fetch(std::size_t port, std::span<float> rows) {
    staged_.resize(halves_ ? rows.size() : 0);
    const std::span<std::byte> bytes =
        halves_ ? std::as_writable_bytes(std::span(staged_)) : std::as_writable_bytes(rows);
    if (onGpu_) {
        cuda::copyToHost(outputs_.at(port).as<void>(), bytes);
    } else {
        std::copy_n(outputs_.at(port).as<std::byte>(), bytes.size(), bytes.begin());
    }
    std::ranges::transform(staged_, rows.begin(), fromHalf);
}

void Runner::apply(std::span<const float> rows, std::vector<float>& results) {
    const std::size_t in = model_.inputs().front().size();
    const std::size_t out = model_.outputs().front().size();
    const std::size_t count = rows.size() / in;
    results.resize(count * out);
    for (std::size_t first = 0; first < count; first += capacity_) {
        const std::size_t block = std::min(capacity_, count - first);
        load(0, rows.subspan(first * in, block * in));
        run(block);
        fetch(0, std::span(results).subspan(first * out, block * out));
    }
}

double errorOfScale(std::span<const float> found, std::span<const float> expected) {
    double worst = 0;
    double scale = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        if (std::isfinite(found[i]) != std::isfinite(expected[i])) {
            return HUGE_VAL;
        }
        if (std::isfinite(expected[i])) {
            worst = std::max(worst, std::abs(static_cast<double>(found[i]) - expected[i]));
            scale = std::max<double>(scale, std::abs(expected[i]));
        }
    }
    return scale > 0 ? worst / scale : worst;
}

void requirePorts(const Model& model, const std::string& name, std::size_t in, std::size_t out) {
    const auto sizesOf = [](const std::vector<Port>& ports) {
        std::vector<std::size_t> sizes(ports.size());
        std::ranges::transform(ports, sizes.begin(), &Port::size);
        return sizes;
    };
    if (sizesOf(model.inputs()) != std::vector{in} || sizesOf(model.outputs()) != std::vector{out}) {
        throw InputError(fmt::format("{}: takes rows of {} numbers and gives {}, but it must take {} and give {}",
                                     name, fmt::join(sizesOf(model.inputs()), " and "),
                                     fmt::join(sizesOf(model.outputs()), " and "), in, out));
    }
    if (model.rowsTogether() != 1) {
        throw InputError(fmt::format("{}: mixes the rows of its batch, but each must stand alone", name));
    }
}

}  // namespace beambench::bench
