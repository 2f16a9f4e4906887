#include <algorithm>
#include <stdexcept>
#include <utility>

#include "beambench/errors.hpp"
#include "engine/calo/backends.hpp"
#include "engine/calo/pulses/host_fit.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::calo {

Backend chooseBackend(Backend wanted) {
    if (wanted == Backend::Aie) {
        throw BackendUnavailable("the calorimeter has no aie backend: use cpu or cuda");
    }
    return cuda::resolve(wanted);
}

std::unique_ptr<Engine> makeEngine(const Config& config, Backend backend) {
    switch (chooseBackend(backend)) {
        case Backend::Reference:
            return makeReferenceEngine(config);
        case Backend::Cuda:
            return makeCudaEngine(config);
        default:
            return makeCpuEngine(config);
    }
}

void sortByTime(std::span<Island> islands) {
    std::ranges::sort(islands, {}, [](const Island& i) { return std::pair{i.firstSample, i.channelOffset}; });
}

HostEngine::HostEngine(const Config& config)
    : plan_(config),
      bins_(allocateBuffer(Backend::Cpu, plan_.histogramSize() * sizeof(std::int32_t))),
      ledger_(plan_.rules.channels) {
    pulses_.reserve(plan_.pulses.maxPulses);
}

void HostEngine::submit(const Fill& fill) {
    if (waiting_) {
        throw std::logic_error("more fills were submitted than the engine's depth");
    }
    if (fill.onDevice) {
        throw InputError("a fill in GPU memory needs the cuda backend");
    }
    plan_.checkShape(fill);
    if (ledger_.fills() == 0) {
        std::ranges::fill(bins(), 0);
    }
    Result result = compute(fill, bins());
    if (plan_.pulses.maxPulses != 0) {
        fitPulses(plan_, result, pulses_);
    }
    ledger_.add(result.channels);
    if (ledger_.fills() == plan_.flushEvery) {
        result.histogram = closeHistogram();
    }
    waiting_ = result;
}

Result HostEngine::collect() {
    if (!waiting_) {
        throw std::logic_error("no fill was submitted");
    }
    const Result result = *waiting_;
    waiting_.reset();
    return result;
}

std::optional<Histogram> HostEngine::flush() {
    if (waiting_) {
        throw std::logic_error("a fill was not collected before the flush");
    }
    if (ledger_.fills() == 0) {
        return std::nullopt;
    }
    return closeHistogram();
}

Histogram HostEngine::closeHistogram() {
    complete(bins());
    return ledger_.close(bins());
}

}  // namespace beambench::calo
