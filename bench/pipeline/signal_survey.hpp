#pragma once

#include <vector>

#include "beambench/calo.hpp"

namespace beambench::bench {

/// The mean and the noise of the samples at the start of a waveform.
struct Baseline {
    double mean = 0;
    double noise = 0;
};
/// A pulse among the first `pedestalSamples` hardly changes the noise. There must be at least one sample.
[[nodiscard]] Baseline baselineOf(std::span<const std::int16_t> samples, std::uint32_t pedestalSamples);

/// Notes the noise and the pulses of a recording's first fills, to see whether the default threshold suits them.
class SignalSurvey {
public:
    explicit SignalSurvey(const calo::Config& config);

    void add(const calo::Fill& fill);
    /// For each channel, a threshold in counts that suits its data, or nothing where the configuration's does. One
    /// that lies within the noise is raised. If it loses the pulses of many fills, it is lowered in all channels.
    [[nodiscard]] std::vector<std::optional<double>> betterThresholds() const;

private:
    struct Seen {
        std::vector<double> noises;
        std::vector<float> heights;  ///< the largest signal of either sign in each fill; 0 if it was absent
    };

    std::vector<double> thresholds_;
    std::uint32_t pedestalSamples_;
    std::vector<Seen> channels_;
};

}  // namespace beambench::bench
