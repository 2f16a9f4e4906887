#pragma once

#include "db/export/channel_scales.hpp"
#include "db/midas/banks.hpp"

namespace beambench::db {

/// Turns one fill's times in samples into ns from the start of the record. They are NaN if the sample period is
/// not known.
class SampleTimes {
public:
    /// `widthsNs` is as EventContent::widthsNs, for that many channels. It must outlive this object.
    SampleTimes(const ChannelScales& scales, std::span<const float> widthsNs, std::size_t channels)
        : scales_(scales), widthsNs_(widthsNs), samples_(widthsNs.size() / std::max<std::size_t>(channels, 1)) {}
    SampleTimes(const ChannelScales& scales, const BankReader& banks);
    SampleTimes(const SampleTimes&) = delete;
    SampleTimes& operator=(const SampleTimes&) = delete;
    ~SampleTimes() = default;

    /// The time from each of a channel's samples to the next. Empty if they are evenly spaced.
    [[nodiscard]] std::span<const float> widthsOf(std::size_t channel) const;
    [[nodiscard]] double nsOf(std::size_t channel, double time) const;
    /// A positron's time is in samples from the start of channel 0's record. Where the channels' time axes differ,
    /// it is converted on the axis of the pulse that is nearest to it.
    [[nodiscard]] double nsOf(const calo::Positron& positron, std::span<const calo::Pulse> pulses) const;

private:
    /// How much later a channel's record starts than channel 0's, in the run's common sample period.
    [[nodiscard]] double samplesAfterChannel0(std::size_t channel) const;

    const ChannelScales& scales_;
    std::vector<float> stored_;
    std::span<const float> widthsNs_;
    std::size_t samples_;
};

}  // namespace beambench::db
