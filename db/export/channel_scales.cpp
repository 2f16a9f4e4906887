#include "db/export/channel_scales.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "drivers/wire/wfd5.hpp"

namespace beambench::db {

ChannelScales::ChannelScales(const std::optional<RunHeader>& header, std::uint32_t crate)
    : commonSampleNs_(header ? header->sampleNs.value_or(NAN) : wire::wfd5::kSampleNs) {
    if (header) {
        common_ = header->scale;
        channels_ = header->crate(crate).channels;
    }
    for (const ChannelDescription& channel : channels_) {
        scales_.push_back(channel.scaleWithin(common_));
        shareTimeAxis_ = shareTimeAxis_ && channel.sampleNs == channels_.front().sampleNs &&
                         channel.firstSampleNs == channels_.front().firstSampleNs;
    }
    const SampleScale& first = of(0);
    if (std::ranges::all_of(scales_, [&](const SampleScale& own) { return own.step == first.step; })) {
        ofSum_ = first;
        std::vector<std::string> units;
        for (const SampleScale& own : scales_) {
            if (!own.unit.empty() && std::ranges::count(units, own.unit) == 0) {
                units.push_back(own.unit);
            }
        }
        ofSum_.unit = fmt::to_string(fmt::join(units, ", "));
    }
}

double ChannelScales::sampleNs(std::size_t channel) const {
    return channel < channels_.size() ? channels_[channel].sampleNs.value_or(NAN) : commonSampleNs_;
}

double ChannelScales::firstSampleNs(std::size_t channel) const {
    return channel < channels_.size() ? channels_[channel].firstSampleNs : 0;
}

}  // namespace beambench::db
