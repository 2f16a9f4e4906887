#include "engine/calo/histogram_ledger.hpp"

#include <algorithm>
#include <utility>

namespace beambench::calo {

HistogramLedger::HistogramLedger(std::size_t channels)
    : open_{std::vector<std::int64_t>(channels), std::vector<std::uint32_t>(channels)}, closed_(open_) {}

void HistogramLedger::add(std::span<const ChannelSummary> channels) {
    for (std::size_t c = 0; c < channels.size(); ++c) {
        open_.pedestalSums[c] += channels[c].sum;
        open_.channelFills[c] += (channels[c].flags & kAbsent) == 0 ? 1U : 0U;
    }
    ++fills_;
}

Histogram HistogramLedger::close(std::span<const std::int32_t> bins) {
    std::swap(open_, closed_);
    std::ranges::fill(open_.pedestalSums, 0);
    std::ranges::fill(open_.channelFills, 0);
    return {.fills = std::exchange(fills_, 0),
            .binsPerChannel = static_cast<std::uint32_t>(bins.size() / closed_.channelFills.size()),
            .bins = bins,
            .pedestalSums = closed_.pedestalSums,
            .channelFills = closed_.channelFills};
}

}  // namespace beambench::calo
