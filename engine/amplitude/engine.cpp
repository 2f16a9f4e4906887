#include <fmt/core.h>

#include <array>
#include <cmath>
#include <mutex>

#include "beambench/errors.hpp"
#include "engine/amplitude/backends.hpp"
#include "engine/amplitude/result.hpp"
#include "engine/cuda/device.hpp"
#include "engine/parallel.hpp"

namespace beambench::amplitude {

std::string_view processName(Process process) {
    return std::array{"gg_tt", "gg_ttg", "gg_ttgg", "gg_ttggg"}.at(static_cast<std::size_t>(process));
}

std::string_view precisionName(Precision precision) {
    return precision == Precision::F32 ? "f32" : "f64";
}

Backend chooseBackend(Backend wanted) {
    if (wanted == Backend::Aie) {
        throw BackendUnavailable(
            "the aie backend needs the bench's drivers, which this library lacks: use cpu or cuda");
    }
    return cuda::resolve(wanted);
}

void checkConfig(const Config& config) {
    if (!(config.topMass > 0 && config.topWidth >= 0 && std::isfinite(config.topMass + config.topWidth))) {
        throw InputError(
            fmt::format("the top's mass must be above 0 and its width not below, but they are {} and {}",
                        config.topMass, config.topWidth));
    }
}

std::unique_ptr<Engine> makeEngine(const Config& config, Backend backend) {
    checkConfig(config);
    switch (chooseBackend(backend)) {
        case Backend::Reference:
            return makeReferenceEngine(config);
        case Backend::Cuda:
            return makeCudaEngine(config);
        default:
            return makeCpuEngine(config);
    }
}

void checkSizes(Process process, const Events& events, std::size_t results) {
    if (events.momenta.size() != events.alphaS.size() * particlesOf(process) || results != events.alphaS.size()) {
        throw InputError(fmt::format(
            "{} has {} particles, but there are {} momenta, {} values of alpha_s and room "
            "for {} results",
            processName(process), particlesOf(process), events.momenta.size(), events.alphaS.size(), results));
    }
}

Events slice(Process process, const Events& events, std::size_t first, std::size_t count) {
    const std::size_t particles = particlesOf(process);
    return {events.momenta.subspan(first * particles, count * particles), events.alphaS.subspan(first, count),
            events.onDevice};
}

bool isPhysical(std::span<const Momentum> event, double topMass) {
    return std::ranges::all_of(event, [](const Momentum& p) { return p.e > 0 && std::isfinite(p.e); }) &&
           faultsOf<OneLane<double>>(event, topMass * topMass) == 0;
}

bool suitsF32(std::span<const Momentum, 5> event, const Config& config) {
    Kinematics<float, 3> k{};
    setKinematics<OneLane<float>>(k, cartesian<5>(event), {1 / config.topMass, config.topWidth / config.topMass});
    return isStable(1, k.condition) && isPhysical(event, config.topMass);
}

Tally HostEngine::evaluate(const Events& events, std::span<double> me2) {
    checkSizes(config_.process, events, me2.size());
    if (events.onDevice) {
        throw InputError("events in GPU memory need the cuda backend");
    }
    Tally tally;
    std::mutex mutex;
    const auto work = [&](std::size_t index) {
        const std::size_t first = index * share_;
        const std::size_t count = std::min(share_, me2.size() - first);
        const Tally own = evaluateShare(slice(config_.process, events, first, count), me2.subspan(first, count));
        const std::scoped_lock lock(mutex);
        tally += own;
    };
    inParallel((me2.size() + share_ - 1) / share_, work, threadCount(config_.threads));
    return tally;
}

}  // namespace beambench::amplitude
