#include "umami/instance.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cmath>
#include <fstream>
#include <system_error>

#include "beambench/errors.hpp"
#include "db/events/slha_card.hpp"
#include "db/io/text_decoder.hpp"
#include "engine/amplitude/shares.hpp"
#include "engine/cuda/on_gpu.hpp"
#include "engine/parallel.hpp"

namespace beambench::umami {

using amplitude::Momentum;

Parameters readCard(const std::filesystem::path& path) {
    constexpr std::streamsize kMaxBytes = 4 << 20;
    std::string bytes(kMaxBytes, 0);
    std::ifstream file(path, std::ios::binary);
    if (file.read(bytes.data(), kMaxBytes)) {
        throw InputError(
            fmt::format("{}: a parameter card must be smaller than {} MB", path.string(), kMaxBytes >> 20));
    }
    if (!file.eof()) {
        throw InputError(fmt::format("{}: {}", path.string(), std::generic_category().message(errno)));
    }
    bytes.resize(static_cast<std::size_t>(file.gcount()));
    const std::string text = db::decodeText(bytes);
    db::SlhaCard lines;
    for (std::string_view rest = text; const std::size_t taken = lines.takeLine(rest);) {
        rest.remove_prefix(taken);
    }
    const db::LheModel& card = lines.model();
    if (!card.topMass) {
        throw InputError(fmt::format("{}: BLOCK MASS gives no number for the top, particle 6", path.string()));
    }
    if (!card.topWidth) {
        throw InputError(fmt::format("{}: no line DECAY 6 gives a number for the top's width", path.string()));
    }
    return {*card.topMass, *card.topWidth, card.alphaS.value_or(amplitude::Source().alphaS)};
}

Instance::Instance(amplitude::Process process, Device device, const Parameters& parameters)
    : device_(device), config_{.process = process, .threads = 1} {
    setParameters(parameters);
    if (device == Device::Cuda) {
        std::ignore = cuda::resolve(Backend::Cuda);
        queue_ = makeQueueOnDevice(process);
    }
}

void Instance::setParameters(const Parameters& parameters) {
    amplitude::Config config = config_;
    config.topMass = parameters.topMass;
    config.topWidth = parameters.topWidth;
    checkConfig(config);
    if (!(parameters.alphaS > 0 && std::isfinite(parameters.alphaS))) {
        throw InputError(fmt::format("alpha_s must be above 0, but it is {}", parameters.alphaS));
    }
    if (device_ == Device::Cpu) {
        engine_ = makeCpuEngine(config);
    }
    config_ = config;
    parameters_ = parameters;
}

amplitude::StridedEvents Instance::eventsOf(const Arrays& arrays) const {
    const std::size_t componentStep = arrays.stride * particlesOf(config_.process);
    return {arrays.momenta, 1, arrays.stride, componentStep, arrays.alphaS, parameters_.alphaS};
}

void Instance::evaluate(const Arrays& arrays) {
    const bool chooses = arrays.count > 0 && (arrays.colour != nullptr || arrays.helicity != nullptr);
    if (device_ == Device::Cpu) {
        if (arrays.me2 != nullptr) {
            evaluateOnHost(arrays);
        }
        if (chooses) {
            chooseOnHost(arrays, 1);
        }
    } else {
        if (arrays.me2 != nullptr) {
            queue_(config_, eventsOf(arrays), {arrays.me2, arrays.count}, arrays.stream);
        }
        if (chooses) {
            chooseForDevice(arrays);
        }
    }
}

void Instance::evaluateOnHost(const Arrays& arrays) {
    constexpr std::size_t kPiece = 512;
    const amplitude::StridedEvents events = eventsOf(arrays);
    for (std::size_t first = 0; first < arrays.count; first += kPiece) {
        momenta_.clear();
        alphaS_.clear();
        for (std::size_t event = first; event < std::min(first + kPiece, arrays.count); ++event) {
            for (std::size_t particle = 0; particle < particlesOf(config_.process); ++particle) {
                momenta_.push_back(events.momentum<Momentum>(event, particle));
            }
            alphaS_.push_back(events.coupling(event));
        }
        std::ignore = engine_->evaluate({momenta_, alphaS_}, {arrays.me2 + first, alphaS_.size()});
    }
}

void Instance::chooseOnHost(const Arrays& arrays, unsigned threads) const {
    const amplitude::StridedEvents events = eventsOf(arrays);
    const auto choose = [&](std::size_t index) {
        std::vector<Momentum> event(particlesOf(config_.process));
        for (std::size_t particle = 0; particle < event.size(); ++particle) {
            event[particle] = events.momentum<Momentum>(index, particle);
        }
        const amplitude::Shares shares = sharesOf(config_, event);
        const auto write = [&](int* chosen, const double* random, const std::vector<double>& among) {
            if (chosen != nullptr) {
                chosen[index] = among.empty() ? -1 : static_cast<int>(amplitude::pick(among, random[index]));
            }
        };
        write(arrays.colour, arrays.randomColour, shares.colourFlows);
        write(arrays.helicity, arrays.randomHelicity, shares.helicities);
    };
    inParallel(arrays.count, choose, threads);
}

void Instance::chooseForDevice(const Arrays& arrays) const {
    const cuda::OnGpu onGpu(cuda::gpuHolding(arrays.momenta));
    const std::size_t count = arrays.count;
    const std::size_t components = 4 * particlesOf(config_.process);
    std::vector<double> numbers((components + 2) * count);
    const auto fetch = [&](const double* onDevice, std::size_t row) -> const double* {
        const std::span own = std::span(numbers).subspan(row * count, count);
        if (onDevice != nullptr) {
            cuda::copyToHost(onDevice, std::as_writable_bytes(own));
        }
        return own.data();
    };
    for (std::size_t row = 0; row < components; ++row) {
        fetch(arrays.momenta + (row * arrays.stride), row);
    }
    std::vector<int> colours(count);
    std::vector<int> helicities(count);
    chooseOnHost({.count = count,
                  .stride = count,
                  .momenta = numbers.data(),
                  .randomColour = fetch(arrays.randomColour, components),
                  .randomHelicity = fetch(arrays.randomHelicity, components + 1),
                  .colour = colours.data(),
                  .helicity = helicities.data()},
                 threadCount());
    for (const auto& [chosen, onDevice] : {std::pair{&colours, arrays.colour}, {&helicities, arrays.helicity}}) {
        if (onDevice != nullptr) {
            cuda::copyToDevice(std::as_bytes(std::span(*chosen)), onDevice);
        }
    }
    cuda::awaitDefaultStream();
}

}  // namespace beambench::umami
