#pragma once

#include <vector>

#include "beambench/calo.hpp"

namespace beambench::bench {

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
