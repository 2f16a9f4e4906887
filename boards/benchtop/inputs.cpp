#include "boards/benchtop/inputs.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "boards/detector/pulse_shape.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

constexpr std::int16_t kMostCounts = 30000;

}  // namespace

Mishap Mishap::parse(std::string_view text) {
    using enum Kind;
    for (const auto& [name, kind] :
         {std::pair{std::string_view("unplug@"), Unplug}, {"silent@", Silent}, {"short_reply@", ShortReply}}) {
        if (const auto readout = wire::parseNumber<std::uint64_t>(text.substr(std::min(name.size(), text.size())));
            readout && text.starts_with(name)) {
            return {kind, *readout};
        }
    }
    throw InputError(fmt::format(
        "emulator.faults: '{}' is no fault of a bench-top digitizer: write unplug@N, silent@N or short_reply@N",
        text));
}

Inputs::Inputs(InputsSettings settings)
    : settings_(std::move(settings)), arrivals_(settings_.seed, Purpose::Beam) {}

Detector Inputs::makeDetector() const {
    DetectorSettings own = settings_.detector;
    own.pedestal = 0;
    own.noise = std::hypot(own.noise, timebase_.ownNoiseMv / kMvPerCount);
    return {{{1, 1}, {2, 1}, {1, 2}, {2, 2}},
            {.sampleNs = timebase_.sampleNs,
             .adcMin = -kMostCounts,
             .adcMax = kMostCounts,
             .countsPerVolt = 1000 / kMvPerCount},
            settings_.beam,
            own,
            settings_.seed};
}

bool Inputs::tell(std::string_view line) {
    const std::scoped_lock lock(mutex_);
    return conditions_.apply(line);
}

Conditions Inputs::conditionsAt(double seconds) const {
    const std::scoped_lock lock(mutex_);
    Conditions own = conditions_;
    own.seconds = seconds;
    return own;
}

double Inputs::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void Inputs::drawArrival() {
    nextArrival_ += arrivals_.exponential() / settings_.beam.frontPanelHz;
}

void Inputs::arm(const Timebase& timebase, double afterSeconds) {
    const Timebase before = std::exchange(timebase_, timebase);
    if (before.sampleNs != timebase.sampleNs || before.ownNoiseMv != timebase.ownNoiseMv) {
        detector_ = makeDetector();
    }
    nextArrival_ = seconds() + afterSeconds;
    drawArrival();
}

Inputs::Capture Inputs::shoot(ShotKind kind, const Conditions& conditions) {
    // A pulse has its peak a little after it has passed the trigger's level.
    constexpr double kRiseNs = 3;
    const double peakNs = std::max(timebase_.triggerNs + kRiseNs, 0.0);
    Capture capture{.seconds = conditions.seconds};
    detector_.shoot(kind, shots_.at(static_cast<std::size_t>(kind))++,
                    {timebase_.samples, static_cast<std::uint32_t>(peakNs / timebase_.sampleNs)}, capture.shot,
                    conditions);
    // The detector fires its laser in the middle of the record.
    const double shiftNs = kind == ShotKind::Laser ? peakNs - (timebase_.samples * timebase_.sampleNs / 2) : 0;
    for (std::vector<Pulse>& pulses : capture.shot.pulses) {
        for (Pulse& pulse : pulses) {
            pulse.timeNs += shiftNs;
        }
    }
    return capture;
}

unsigned Inputs::inputsBeyondLevel(const Shot& shot, const Trigger& trigger) const {
    const double sign = trigger.isFalling ? -1 : 1;
    unsigned passed = 0;
    for (std::size_t c = 0; c < kCount; ++c) {
        double height = c < shot.pulserHeights.size() ? sign * shot.pulserHeights[c] : 0;
        for (const Pulse& pulse : shot.pulses[c]) {
            height = std::max(height, sign * pulse.height);
        }
        // A signal crosses only a level that lies between its baseline and its peak.
        const double level = sign * ((trigger.levelsMv.at(c) / kMvPerCount) - detector_.truth(c).pedestal);
        passed |= level > 0 && height >= level ? 1U << c : 0;
    }
    return passed;
}

std::optional<Inputs::Capture> Inputs::poll(const Trigger& trigger) {
    constexpr int kMostAtOnce = 1000;
    const double now = seconds();
    const bool usesExternal = ((trigger.anyOf | trigger.allOf) & kExternalBit) != 0;
    for (int looked = 0; looked < kMostAtOnce && (nextArrival_ <= now || !hasDelays()); ++looked) {
        const Conditions conditions = conditionsAt(hasDelays() ? nextArrival_ : seconds());
        drawArrival();
        if (conditions.beam && !settings_.beam.spills.hasBeamAt(conditions.seconds)) {
            continue;
        }
        const ShotKind withoutBeam = usesExternal ? ShotKind::Laser : ShotKind::Dark;
        Capture capture = shoot(conditions.beam ? ShotKind::TestBeam : withoutBeam, conditions);
        const unsigned passed = inputsBeyondLevel(capture.shot, trigger) | kExternalBit;
        if ((passed & trigger.anyOf) != 0 || (trigger.allOf != 0 && (passed & trigger.allOf) == trigger.allOf)) {
            return capture;
        }
    }
    return std::nullopt;
}

Inputs::Capture Inputs::force() {
    Capture capture = shoot(ShotKind::Dark, conditionsAt(seconds()));
    capture.wasForced = true;
    nextArrival_ = std::max(nextArrival_, capture.seconds);
    return capture;
}

void Inputs::sample(const Capture& capture, std::size_t input, std::size_t first,
                    std::span<std::int16_t> to) const {
    detector_.digitize(capture.shot, input, first, to);
}

void Inputs::sampleAt(Capture& capture, std::size_t input, std::span<const float> timesNs,
                      std::span<std::int16_t> to) const {
    std::vector<Pulse> pulses = std::exchange(capture.shot.pulses[input], {});
    sample(capture, input, 0, to);
    for (const Pulse& pulse : pulses) {
        auto i = static_cast<std::size_t>(std::ranges::lower_bound(timesNs, pulse.timeNs + kPulseStartNs) -
                                          timesNs.begin());
        for (; i < to.size() && timesNs[i] < pulse.timeNs + kPulseEndNs; ++i) {
            const double counts = to[i] + (pulse.height * pulseShape(timesNs[i] - pulse.timeNs));
            to[i] = static_cast<std::int16_t>(std::lround(std::clamp<double>(counts, -kMostCounts, kMostCounts)));
        }
    }
    capture.shot.pulses[input] = std::move(pulses);
}

Mishap::Kind Inputs::nextMishap() {
    const auto found = std::ranges::find(settings_.mishaps, readouts_++, &Mishap::readout);
    const Mishap::Kind kind = found != settings_.mishaps.end() ? found->kind : Mishap::Kind::None;
    if (kind == Mishap::Kind::Unplug) {
        pluggedInAt_ = seconds() + Mishap::kUnpluggedSeconds;
    }
    return kind;
}

}  // namespace beambench::emulator
