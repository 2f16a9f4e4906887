#include "engine/calo/pulses/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "beambench/errors.hpp"
#include "engine/calo/pulses/curve.hpp"

namespace beambench::calo {
namespace {

Shape tabulate(const PulseTemplate& given, std::vector<float>& table) {
    constexpr std::size_t kMaxTable = std::size_t{1} << 26;
    const Curve curve(given);
    const auto before = static_cast<std::uint32_t>(std::ceil(curve.before()));
    const Shape shape{.first = static_cast<std::uint32_t>(table.size()),
                      .length = before + static_cast<std::uint32_t>(curve.after()) + 1,
                      .before = before,
                      .width = std::max(curve.width(), 1.0),
                      .tolerance = given.tolerance};
    if (table.size() + (std::size_t{kPhases + 1} * shape.length) > kMaxTable) {
        throw InputError(
            fmt::format("the pulse templates together span more than {} samples", kMaxTable / (kPhases + 1)));
    }
    for (std::uint32_t phase = 0; phase <= kPhases; ++phase) {
        for (std::uint32_t k = 0; k < shape.length; ++k) {
            table.push_back(static_cast<float>(curve.at((static_cast<double>(phase) / kPhases) + k - before)));
        }
    }
    return shape;
}

}  // namespace

PulsePlan::PulsePlan(const Config& config) {
    if (!(config.pulseThreshold > 0) || !std::isfinite(config.pulseThreshold)) {
        throw InputError(fmt::format("pulses.threshold must be above 0, not {}", config.pulseThreshold));
    }
    std::vector<Shape> shapes;
    shapes.reserve(config.templates.size());
    for (const PulseTemplate& given : config.templates) {
        shapes.push_back(tabulate(given, table));
    }
    for (const Channel& channel : config.channels) {
        PulseRule& rule =
            channels.emplace_back(PulseRule{.threshold = config.pulseThreshold,
                                            .islandThreshold = channel.threshold.value_or(config.threshold),
                                            .sign = signOf(channel.polarity.value_or(config.polarity))});
        if (channel.pulseTemplate && *channel.pulseTemplate >= shapes.size()) {
            throw InputError(fmt::format("channel {} names pulse template {}, and there are {}",
                                         channels.size() - 1, *channel.pulseTemplate, shapes.size()));
        }
        if (channel.pulseTemplate && !channel.masked) {
            rule.shape = shapes[*channel.pulseTemplate];
            maxPulses = maxPulsesInFill(config);
        }
    }
}

}  // namespace beambench::calo
