#include "bench/pipeline/pulse_survey.hpp"

#include <algorithm>
#include <cmath>

#include "bench/pipeline/signal_survey.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

/// The mean pulse has this many samples on either side of its leading edge.
constexpr std::size_t kPulseReach = 8192;
/// Rounding to whole counts hides a noise that is smaller than this.
constexpr double kLeastSeenNoise = 0.5;

}  // namespace

PulseSurvey::PulseSurvey(std::size_t channels, std::uint32_t pedestalSamples)
    : pedestalSamples_(pedestalSamples), seen_(channels), shape_(2 * kPulseReach) {}

void PulseSurvey::add(const calo::Fill& fill) {
    constexpr double kClearPulse = 9;  // times the noise
    for (std::size_t c = 0; c < seen_.size(); ++c) {
        const std::span<const std::int16_t> samples = fill.channels[c];
        if (samples.empty()) {
            continue;
        }
        const Baseline baseline = baselineOf(samples, pedestalSamples_);
        seen_[c].noises.push_back(std::fmax(baseline.noise, kLeastSeenNoise));
        const auto [least, most] = std::ranges::minmax_element(samples);
        const bool goesDown = baseline.mean - *least > *most - baseline.mean;
        const auto top = goesDown ? least : most;
        if (std::abs(*top - baseline.mean) > kClearPulse * seen_[c].noises.back()) {
            ++(goesDown ? seen_[c].down : seen_[c].up);
            addPulse(samples, static_cast<std::size_t>(top - samples.begin()), baseline.mean);
        }
    }
}

void PulseSurvey::addPulse(std::span<const std::int16_t> samples, std::size_t top, double pedestal) {
    const double sign = samples[top] < pedestal ? -1 : 1;
    const auto signalAt = [&](std::size_t at) { return sign * (samples[at] - pedestal); };
    std::size_t edge = top;
    while (edge > 0 && 2 * signalAt(edge - 1) > signalAt(top)) {
        --edge;
    }
    for (std::size_t at = edge - std::min(edge, kPulseReach); at < std::min(edge + kPulseReach, samples.size());
         ++at) {
        Place& place = shape_[at + kPulseReach - edge];
        place.signal += signalAt(at);
        place.heights += signalAt(top);
    }
}

std::vector<PulseSurvey::Channel> PulseSurvey::channels() const {
    std::vector<Channel> all;
    for (const Seen& own : seen_) {
        all.push_back({own.noises.empty() ? std::nullopt : std::optional(signal::median(own.noises)),
                       own.up + own.down, own.down > own.up});
    }
    return all;
}

std::optional<PulseSurvey::Lengths> PulseSurvey::lengths() const {
    constexpr double kBaseline = 0.02;  // of the height
    const double allHeights = shape_[kPulseReach].heights;
    if (allHeights == 0) {
        return std::nullopt;
    }
    // Where most records have ended, the few that are left say little.
    const auto isAbove = [&](std::size_t at, double share) {
        return at < shape_.size() && 2 * shape_[at].heights > allHeights &&
               shape_[at].signal > share * shape_[at].heights;
    };
    Lengths found{.half = 1};
    while (isAbove(kPulseReach - found.start - 1, kBaseline)) {
        ++found.start;
    }
    while (isAbove(kPulseReach + found.half, 0.5)) {
        ++found.half;
    }
    for (found.end = found.half; isAbove(kPulseReach + found.end, kBaseline);) {
        ++found.end;
    }
    return found;
}

}  // namespace beambench::bench
