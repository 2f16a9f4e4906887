#include "boards/benchtop/scope_model.hpp"

#include <algorithm>
#include <utility>

namespace beambench::emulator {

ScopeModel::ScopeModel(Inputs& inputs, const Traits& traits) : inputs_(inputs), traits_(traits) {
    constexpr double kBaselineDivisions = 3;
    const double sign = inputs.hasFallingPulses() ? -1 : 1;
    for (Channel& own : panel_.channels) {
        own.offsetVolts = (traits.offsetRaisesTrace ? -sign : sign) * kBaselineDivisions * own.voltsPerDivision;
    }
    panel_.levelVolts *= sign;
    panel_.slope = inputs.hasFallingPulses() ? "NEG" : "POS";
    arm();
    memory_.segments.push_back(inputs_.force());
    isArmed_ = false;
}

void ScopeModel::arm() {
    constexpr double kMemorySamples = 12e6;
    constexpr double kNoiseCodes = 0.6;
    const double lengthNs = 1e9 * traits_.divisions * panel_.secondsPerDivision;
    const double sampleNs = std::max(traits_.fastestSampleNs, lengthNs * panel_.segments / kMemorySamples);
    memory_ = {.panel = panel_};
    memory_.timebase = {static_cast<std::uint32_t>(std::max(std::round(lengthNs / sampleNs), 2.0)), sampleNs,
                        lengthNs / 2, 1000 * kNoiseCodes * voltsPerCode(0)};
    const double arming = inputs_.hasDelays() ? traits_.armingSeconds : 0;
    inputs_.arm(memory_.timebase, arming);
    armedAt_ = seconds() + arming;
    isArmed_ = true;
    wasRead_ = false;
}

bool ScopeModel::isArming() const {
    return isArmed_ && seconds() < armedAt_;
}

bool ScopeModel::isArmed() {
    const FrontPanel& set = memory_.panel;
    Inputs::Trigger trigger{.anyOf = set.source == "EXT" ? Inputs::kExternalBit : 1U << (set.source.back() - '1'),
                            .isFalling = set.slope == "NEG"};
    trigger.levelsMv.fill(1000 * set.levelVolts);
    while (isArmed_ && memory_.segments.size() < set.segments) {
        std::optional<Inputs::Capture> capture = inputs_.poll(trigger);
        if (!capture) {
            return true;
        }
        memory_.segments.push_back(std::move(*capture));
    }
    return isArmed_ = false;
}

// The particles that came before are left out, so that the seed alone decides which ones a run gets.
void ScopeModel::force() {
    if (isArmed_ && !isArming()) {
        memory_.segments.push_back(inputs_.force());
        isArmed_ = memory_.segments.size() < memory_.panel.segments;
    }
}

void ScopeModel::stop() {
    isArmed();
    isArmed_ = false;
}

double ScopeModel::voltsPerCode(std::size_t input) const {
    return memory_.panel.channels.at(input).voltsPerDivision / traits_.codesPerDivision;
}

double ScopeModel::centreVolts(std::size_t input) const {
    return (traits_.offsetRaisesTrace ? -1 : 1) * memory_.panel.channels.at(input).offsetVolts;
}

void ScopeModel::readCodes(std::size_t input, std::size_t segment, std::size_t first, std::span<std::int8_t> to) {
    const Inputs::Capture& capture = memory_.segments.at(segment);
    if (!capture.wasForced && !std::exchange(wasRead_, true)) {
        mishap_ = inputs_.nextMishap();
    }
    counts_.resize(to.size());
    inputs_.sample(capture, input, first, counts_);
    const auto scale = static_cast<float>(Inputs::kMvPerCount / 1000 / voltsPerCode(input));
    // The value is shifted above 0 first, because there the conversion to int rounds down.
    const auto shift = static_cast<float>(128.5 - (centreVolts(input) / voltsPerCode(input)));
    std::ranges::transform(counts_, to.begin(), [=](std::int16_t count) {
        return static_cast<std::int8_t>(
            std::clamp(static_cast<int>((static_cast<float>(count) * scale) + shift), 0, 255) - 128);
    });
}

LineServer::Answer ScopeModel::answer(const LineServer::ByteHandler& protocol, std::string_view unread) {
    if (inputs_.isUnplugged()) {
        return {.hangsUp = true};
    }
    LineServer::Answer own = protocol(unread);
    const Mishap::Kind mishap = std::exchange(mishap_, Mishap::Kind::None);
    own.hangsUp = own.hangsUp || mishap == Mishap::Kind::Unplug;
    if (mishap != Mishap::Kind::None) {
        own.bytes.resize(mishap == Mishap::Kind::ShortReply ? own.bytes.size() / 2 : 0);
    }
    return own;
}

}  // namespace beambench::emulator
