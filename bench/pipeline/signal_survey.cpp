#include "bench/pipeline/signal_survey.hpp"

#include <algorithm>
#include <cmath>

#include "bench/support/moments.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

/// The rms of a pedestal window. A pulse in the window inflates that, but hardly moves the median deviation.
double noiseIn(std::span<const std::int16_t> window, const Moments& moments) {
    constexpr double kRmsOverMedianDeviation = 1.48;
    std::vector<double> deviations(window.begin(), window.end());
    const double middle = signal::median(deviations);
    for (double& sample : deviations) {
        sample = std::abs(sample - middle);
    }
    const double robust = kRmsOverMedianDeviation * (signal::median(deviations) + 0.5);
    return moments.width() < robust ? moments.width() : robust;
}

/// The height that a tenth of those above `least` stay below; 0 if there are none.
double smallPulseOf(std::vector<float> heights, double least) {
    std::erase_if(heights, [&](float height) { return height <= least; });
    std::ranges::sort(heights);
    return heights.empty() ? 0 : heights[heights.size() / 10];
}

}  // namespace

Baseline baselineOf(std::span<const std::int16_t> samples, std::uint32_t pedestalSamples) {
    const auto window = samples.first(std::clamp<std::size_t>(pedestalSamples, 1, samples.size()));
    Moments pedestal;
    std::ranges::for_each(window, [&](double sample) { pedestal.add(sample); });
    return {pedestal.mean(), noiseIn(window, pedestal)};
}

SignalSurvey::SignalSurvey(const calo::Config& config)
    : pedestalSamples_(config.pedestalSamples), channels_(config.channels.size()) {
    for (const calo::Channel& channel : config.channels) {
        thresholds_.push_back(channel.threshold.value_or(config.threshold));
    }
}

void SignalSurvey::add(const calo::Fill& fill) {
    constexpr std::size_t kMostWaveforms = 100000;
    constexpr std::size_t kMostFills = 500;
    if (const std::size_t fills = channels_.front().heights.size();
        fills >= kMostFills || fills * channels_.size() >= kMostWaveforms) {
        return;
    }
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        const std::span<const std::int16_t> samples = fill.channels[c];
        float& height = channels_[c].heights.emplace_back(0.0F);
        if (samples.empty()) {
            continue;
        }
        const Baseline baseline = baselineOf(samples, pedestalSamples_);
        channels_[c].noises.push_back(baseline.noise);
        const auto [least, most] = std::ranges::minmax(samples);
        height = static_cast<float>(std::max(most - baseline.mean, baseline.mean - least));
    }
}

std::vector<std::optional<double>> SignalSurvey::betterThresholds() const {
    // The first three are multiples of a channel's noise.
    constexpr double kWithinNoise = 4;
    constexpr double kAboveNoise = 6;
    constexpr double kClearPulse = 9;
    constexpr double kLeastNoise = 0.5;
    // A threshold far below the pulses would let the noise on their tails make further peaks.
    constexpr double kShareOfSmallPulse = 0.6;
    std::vector<double> noises;
    for (const Seen& own : channels_) {
        noises.push_back(own.noises.empty() ? NAN : std::max(signal::median(own.noises), kLeastNoise));
    }
    std::size_t withPulse = 0;
    std::size_t lost = 0;
    for (std::size_t fill = 0; fill < channels_.front().heights.size(); ++fill) {
        bool isClear = false;
        bool passes = false;
        for (std::size_t c = 0; c < channels_.size(); ++c) {
            isClear = isClear || channels_[c].heights[fill] > kClearPulse * noises[c];
            passes = passes || channels_[c].heights[fill] > thresholds_[c];
        }
        withPulse += isClear ? 1 : 0;
        lost += isClear && !passes ? 1 : 0;
    }
    constexpr std::size_t kFewestToJudge = 5;
    const bool losesMany = lost >= kFewestToJudge && 4 * lost > withPulse;
    std::vector<std::optional<double>> better(channels_.size());
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        if (thresholds_[c] < kWithinNoise * noises[c]) {
            better[c] = std::ceil(kWithinNoise * noises[c]);
        } else if (losesMany && thresholds_[c] > kAboveNoise * noises[c]) {
            const double belowPulses =
                kShareOfSmallPulse * smallPulseOf(channels_[c].heights, kClearPulse * noises[c]);
            better[c] = std::min(std::ceil(std::max(kAboveNoise * noises[c], belowPulses)), thresholds_[c]);
        }
    }
    return better;
}

}  // namespace beambench::bench
