#include "bench/pipeline/live_view.hpp"

#include <algorithm>
#include <utility>

namespace beambench::bench {

void LiveView::offer(std::int64_t fill, const calo::Result& result) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock) {
        return;
    }
    fresh_ = true;
    newest_.fill = fill;
    newest_.sumDecimation = config_.sumDecimation;
    newest_.qSum.assign(result.qSum.begin(), result.qSum.end());
    newest_.islands.clear();
    for (const calo::Island& island : result.islands) {
        newest_.islands.push_back({island.firstSample, island.length, height(result, island)});
    }
    if (result.islands.empty()) {
        newest_.traces.clear();
        return;
    }
    const auto highest = std::ranges::max_element(newest_.islands, {}, &LiveFill::Island::height);
    keepTraces(result, result.islands[static_cast<std::size_t>(highest - newest_.islands.begin())]);
}

std::shared_ptr<const LiveFill> LiveView::latest() {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(fresh_, false)) {
        shown_ = std::make_shared<const LiveFill>(newest_);
    }
    return shown_;
}

float LiveView::pedestal(const calo::Result& result, const calo::Island& island, std::size_t k) const {
    return static_cast<float>(result.channels[result.channelsOf(island)[k]].pedestal(config_.pedestalSamples));
}

float LiveView::height(const calo::Result& result, const calo::Island& island) {
    sums_.assign(island.length, 0);
    for (std::size_t k = 0; k < island.channelCount; ++k) {
        const auto samples = result.samplesOf(island).subspan(k * island.length, island.length);
        const float level = pedestal(result, island, k);
        for (std::size_t i = 0; i < samples.size(); ++i) {
            sums_[i] += static_cast<float>(samples[i]) - level;
        }
    }
    const auto [least, most] = std::ranges::minmax(sums_);
    return config_.polarity == calo::Polarity::Positive ? most : -least;
}

void LiveView::keepTraces(const calo::Result& result, const calo::Island& island) {
    const auto samplesOf = [&](std::size_t k) {
        return result.samplesOf(island).subspan(k * island.length,
                                                std::min<std::size_t>(island.length, kMaxTraceSamples));
    };
    ranking_.clear();
    for (std::size_t k = 0; k < island.channelCount; ++k) {
        const auto [least, most] = std::ranges::minmax(samplesOf(k));
        ranking_.emplace_back(most - least, k);
    }
    std::ranges::sort(ranking_, std::greater());
    newest_.tracesBegin = island.firstSample;
    newest_.traces.resize(std::min(ranking_.size(), kMaxTraces));
    for (std::size_t rank = 0; rank < newest_.traces.size(); ++rank) {
        const std::size_t k = ranking_[rank].second;
        LiveFill::Trace& trace = newest_.traces[rank];
        trace.channel = result.channelsOf(island)[k];
        trace.samples.clear();
        for (const std::int16_t sample : samplesOf(k)) {
            trace.samples.push_back(static_cast<float>(sample) - pedestal(result, island, k));
        }
    }
}

}  // namespace beambench::bench
