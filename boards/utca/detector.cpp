#include "boards/utca/detector.hpp"

#include <algorithm>
#include <cmath>

#include "boards/utca/pulse_shape.hpp"
#include "boards/utca/random.hpp"
#include "drivers/wire/amc13.hpp"

namespace beambench::emulator {
namespace {

using wire::wfd5::kSampleNs;
using wire::wfd5::TriggerType;

// A shower is a narrow core and a wide halo, in crystal widths. On average 70 % is in the crystal that was hit.
constexpr double kCoreShare = 0.82;
constexpr double kCoreWidth = 0.135;
constexpr double kHaloWidth = 0.65;
constexpr double kShowerReach = 3;
constexpr double kFaintestMev = 0.2;

/// The part of a Gaussian that falls on a crystal whose centre is `distance` away.
double shareAcross(double distance, double width) {
    const double scale = 1 / (width * std::numbers::sqrt2);
    return (std::erf((distance + 0.5) * scale) - std::erf((distance - 0.5) * scale)) / 2;
}

/// Redoes the samples that pulses reach, so that signal and noise are rounded together.
void addPulses(std::span<const Pulse> pulses, const Baseline& baseline, std::size_t first,
               std::span<const std::int16_t> noise, std::span<std::int16_t> samples) {
    const auto timeOf = [&](std::size_t i) { return static_cast<double>(first + i) * kSampleNs; };
    auto oldest = std::ranges::lower_bound(pulses, timeOf(0) - kPulseEndNs, {}, &Pulse::timeNs);
    for (std::size_t i = 0; oldest != pulses.end(); ++oldest) {
        const double start = ((oldest->timeNs + kPulseStartNs) / kSampleNs) - static_cast<double>(first);
        i = std::max(i, static_cast<std::size_t>(std::max(start, 0.0)));
        if (i >= samples.size()) {
            return;
        }
        for (; i < samples.size() && timeOf(i) < oldest->timeNs + kPulseEndNs; ++i) {
            double signal = 0;
            for (auto pulse = oldest; pulse != pulses.end() && pulse->timeNs + kPulseStartNs < timeOf(i);
                 ++pulse) {
                signal += pulse->height * pulseShape(timeOf(i) - pulse->timeNs);
            }
            samples[i] = baseline.digitize(noise[i], signal);
        }
    }
}

}  // namespace

Detector::Detector(wire::ChannelMap map, const BeamSettings& beam, const DetectorSettings& settings,
                   std::uint64_t seed)
    : map_(std::move(map)), beam_(beam), settings_(settings), seed_(seed), pool_(seed) {
    constexpr double kFractions = 1 << kFractionBits;
    for (std::size_t c = 0; c < map_.size() + (std::size_t{wire::amc13::kSlots} * wire::wfd5::kChannels); ++c) {
        Random random(settings.seed, Purpose::Constants, {c});
        const double pedestal = settings.pedestal + (settings.pedestalSpread * random.normal());
        channels_.push_back({.pedestal = std::round(pedestal * kFractions) / kFractions,
                             .noise = std::min(settings.noise * (0.9 + 0.2 * random.uniform()), kMaxNoiseCounts),
                             .gain = settings.gain * std::exp(settings.gainSpread * random.normal()),
                             .delayNs = settings.delaySpreadNs * random.normal()});
    }
    const auto [left, right] = std::ranges::minmax(map_, {}, &wire::Cable::x);
    const auto [bottom, top] = std::ranges::minmax(map_, {}, &wire::Cable::y);
    left_ = left.x - 0.5;
    width_ = right.x + 0.5 - left_;
    bottom_ = bottom.y - 0.5;
    height_ = top.y + 0.5 - bottom_;
}

void Detector::shoot(TriggerType type, std::uint64_t index, wire::wfd5::Acquisition shape, Shot& shot) const {
    Random random(seed_, Purpose::Light, {static_cast<std::uint64_t>(type), index});
    const double lengthNs = shape.bursts * wire::wfd5::kBurstSamples * kSampleNs;
    shot.key = random.bits();
    shot.positrons.clear();
    shot.pulses.resize(map_.size());
    for (std::vector<Pulse>& pulses : shot.pulses) {
        pulses.clear();
    }
    if (type == TriggerType::Muon) {
        drawFill(beam_, seed_, index, lengthNs - kPulseStartNs, shot.positrons);
    } else if (type == TriggerType::Readout) {
        shot.positrons.push_back(drawTestBeamParticle(beam_, seed_, index, 2 * shape.gap * kSampleNs));
    } else if (type == TriggerType::Laser) {
        const double timeNs = (lengthNs / 2) + (kSampleNs * random.uniform());
        for (std::size_t c = 0; c < map_.size(); ++c) {
            deposit(c, timeNs, settings_.laserMev, random, shot);
        }
    }
    for (const Positron& positron : shot.positrons) {
        shower(positron, random, shot);
    }
}

void Detector::shower(const Positron& positron, Random& random, Shot& shot) const {
    for (std::size_t c = 0; c < map_.size(); ++c) {
        const double dx = map_[c].x - (left_ + positron.x * width_);
        const double dy = map_[c].y - (bottom_ + positron.y * height_);
        if (std::abs(dx) < kShowerReach && std::abs(dy) < kShowerReach) {
            const double share = (kCoreShare * shareAcross(dx, kCoreWidth) * shareAcross(dy, kCoreWidth)) +
                                 ((1 - kCoreShare) * shareAcross(dx, kHaloWidth) * shareAcross(dy, kHaloWidth));
            deposit(c, positron.timeNs, share * positron.energyMev, random, shot);
        }
    }
}

/// Photon statistics in each crystal add up to the resolution of the whole shower.
void Detector::deposit(std::size_t channel, double timeNs, double mev, Random& random, Shot& shot) const {
    if (mev >= kFaintestMev) {
        const double seen = mev + (settings_.resolution * std::sqrt(1000 * mev) * random.normal());
        shot.pulses[channel].push_back(
            {timeNs + channels_[channel].delayNs, std::max(seen, 0.0) * channels_[channel].gain});
    }
}

void Detector::digitize(const Shot& shot, std::size_t channel, std::size_t first,
                        std::span<std::int16_t> samples) const {
    const Baseline baseline(channels_.at(channel).pedestal, channels_[channel].noise);
    while (!samples.empty()) {
        Random offset(shot.key, Purpose::NoiseOffsets, {channel, first / NoisePool::kStretch});
        auto noise = pool_.stretch(offset.bits()).subspan(first % NoisePool::kStretch);
        noise = noise.first(std::min(noise.size(), samples.size()));
        baseline.digitize(noise, samples.data());
        if (channel < shot.pulses.size()) {
            addPulses(shot.pulses[channel], baseline, first, noise, samples.first(noise.size()));
        }
        first += noise.size();
        samples = samples.subspan(noise.size());
    }
}

}  // namespace beambench::emulator
