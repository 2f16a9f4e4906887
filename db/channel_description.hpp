#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "db/sample_scale.hpp"

namespace beambench::db {

/// What one channel's samples mean. A stored count n stands for zero + step * n, in `unit`, and sample i was taken
/// at firstSampleNs + i * sampleNs from the start of the record.
struct ChannelDescription {
    std::string label;  ///< empty if the channel has only its number
    double step = 1;
    double zero = 0;
    std::string unit;                ///< empty if the source does not say
    std::optional<double> sampleNs;  ///< the sample period, if the source says
    double firstSampleNs = 0;

    /// The channel's whole scale. The ADC's sign and number of bits are those of `common`.
    [[nodiscard]] SampleScale scaleWithin(const SampleScale& common) const {
        return {common.isUnsigned, common.bits, step, zero, unit};
    }

    bool operator==(const ChannelDescription&) const = default;
};

/// `count` channels that share one scale and sample period. Channels beyond the end of `labels` get no label.
[[nodiscard]] inline std::vector<ChannelDescription> describeChannels(std::size_t count, const SampleScale& scale,
                                                                      std::optional<double> sampleNs,
                                                                      std::span<const std::string> labels = {}) {
    std::vector<ChannelDescription> channels(count, {"", scale.step, scale.zero, scale.unit, sampleNs});
    for (std::size_t c = 0; c < count && c < labels.size(); ++c) {
        channels[c].label = labels[c];
    }
    return channels;
}

}  // namespace beambench::db
