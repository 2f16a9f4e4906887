#include "db/export/sample_times.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace beambench::db {

SampleTimes::SampleTimes(const ChannelScales& scales, const BankReader& banks)
    : scales_(scales),
      stored_(banks.widthsNs()),
      widthsNs_(stored_),
      samples_(stored_.empty() ? 0 : stored_.size() / std::max<std::size_t>(banks.channels().size(), 1)) {}

std::span<const float> SampleTimes::widthsOf(std::size_t channel) const {
    return (channel + 1) * samples_ <= widthsNs_.size() ? widthsNs_.subspan(channel * samples_, samples_)
                                                        : std::span<const float>();
}

double SampleTimes::nsOf(std::size_t channel, double time) const {
    const std::span<const float> widths = widthsOf(channel);
    if (widths.empty() || std::isnan(time)) {
        return scales_.firstSampleNs(channel) + (time * scales_.sampleNs(channel));
    }
    const auto sample = static_cast<std::size_t>(std::clamp(time, 0.0, static_cast<double>(samples_ - 1)));
    return scales_.firstSampleNs(channel) + (std::accumulate(widths.data(), &widths[sample], 0.0) +
                                             ((time - static_cast<double>(sample)) * widths[sample]));
}

double SampleTimes::nsOf(const calo::Positron& positron, std::span<const calo::Pulse> pulses) const {
    if (pulses.empty() || (samples_ == 0 && scales_.shareTimeAxis())) {
        return nsOf(0, positron.time);
    }
    const auto timeIn = [&](std::size_t channel) { return positron.time - samplesAfterChannel0(channel); };
    const auto distance = [&](const calo::Pulse& pulse) { return std::abs(pulse.time() - timeIn(pulse.channel)); };
    const std::size_t channel = std::ranges::min(pulses, {}, distance).channel;
    return nsOf(channel, timeIn(channel));
}

double SampleTimes::samplesAfterChannel0(std::size_t channel) const {
    const double laterNs = scales_.firstSampleNs(channel) - scales_.firstSampleNs(0);
    return laterNs == 0 ? 0 : laterNs / scales_.commonSampleNs();
}

}  // namespace beambench::db
