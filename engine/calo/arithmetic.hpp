#pragma once

// The integer arithmetic that the CPU and the GPU share.

#include <cstdint>

#include "beambench/calo.hpp"
#include "engine/shared.hpp"

namespace beambench::calo {

/// A cut that no sample passes.
inline constexpr std::int32_t kNever = INT32_MAX;

/// The scalar part of a configuration, in the form that kernels use.
struct Rules {
    std::uint32_t channels;
    std::uint32_t samples;
    std::uint32_t pedestalSamples;
    std::uint32_t presamples;  ///< at most `samples`, as is `postsamples`
    std::uint32_t postsamples;
    std::uint32_t maskBegin;
    std::uint32_t maskEnd;
    std::uint32_t sumDecimation;
    std::uint32_t sumBins;
    std::uint32_t histogramDecimation;
    std::uint32_t histogramBins;
    std::int32_t sumSign;  ///< the polarity of the sum over channels: 1 or -1
    std::int32_t adcMin;
    std::int32_t adcMax;
    std::int64_t scaledSumThreshold;
    ThresholdOn thresholdOn;
    IslandForm form;

    /// Per-crystal islands have a set of marks for each channel; the other forms share one.
    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t markSets() const {
        return form == IslandForm::PerCrystal ? channels : 1;
    }
    [[nodiscard]] BEAMBENCH_SHARED bool isMaskedTime(std::uint32_t sample) const {
        return sample >= maskBegin && sample < maskEnd;
    }
    [[nodiscard]] BEAMBENCH_SHARED bool isSaturated(std::int32_t value) const {
        return value <= adcMin || value >= adcMax;
    }

    /// sign * (value - pedestal) > threshold exactly when sign * value > this cut. `scaledThreshold` is the
    /// threshold times the pedestal window, rounded down.
    [[nodiscard]] BEAMBENCH_SHARED std::int32_t cut(std::int32_t sign, std::int64_t scaledThreshold,
                                                    std::int64_t pedestalSum) const {
        const std::int64_t scaled = scaledThreshold + (sign * pedestalSum);
        const std::int64_t window = pedestalSamples;
        return static_cast<std::int32_t>((scaled / window) - (scaled % window < 0 ? 1 : 0));
    }

    /// Whether two marked samples are in one island: they are if their pre- and post-samples overlap or touch.
    [[nodiscard]] BEAMBENCH_SHARED bool joins(std::uint32_t mark, std::uint32_t laterMark) const {
        return laterMark - mark <= presamples + postsamples + 1;
    }
    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t islandBegin(std::uint32_t firstMark) const {
        return firstMark > presamples ? firstMark - presamples : 0;
    }
    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t islandEnd(std::uint32_t lastMark) const {
        return lastMark + postsamples < samples ? lastMark + postsamples + 1 : samples;
    }

    /// A Q-sum bin from the sum of its raw samples and the sum of all pedestal windows. Halves round away from 0.
    [[nodiscard]] BEAMBENCH_SHARED std::int64_t qBin(std::uint32_t bin, std::int64_t raw,
                                                     std::int64_t pedestalSum) const {
        const std::uint32_t left = samples - (bin * sumDecimation);
        const std::int64_t width = left < sumDecimation ? left : sumDecimation;
        const std::int64_t window = pedestalSamples;
        const std::int64_t scaled = (raw * window) - (pedestalSum * width);
        return (scaled + (scaled < 0 ? -(window / 2) : window / 2)) / window;
    }
};

/// What the configuration says of one channel.
struct ChannelRule {
    std::int64_t scaledThreshold;
    bool masked;
    std::int16_t sign;  ///< its polarity: 1 or -1
};

}  // namespace beambench::calo
