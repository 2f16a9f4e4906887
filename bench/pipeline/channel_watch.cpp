#include "bench/pipeline/channel_watch.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace beambench::bench {
namespace {

/// Enough hits to judge a rate by.
constexpr double kEnoughHits = 50;

}  // namespace

ChannelWatch::ChannelWatch(const calo::Config& config, const Settings::Alarms& limits, const Detector& detector)
    : config_(config),
      limits_(limits),

      sums_(config.channels.size()),
      firstPedestals_(config.channels.size()) {
    for (std::size_t c = 0; c < sums_.size(); ++c) {
        scales_.push_back(detector.scaleOf(c));
    }
}

void ChannelWatch::observe(const Event& event) {
    if (event.raw.crate && event.raw.crate->type == wire::wfd5::TriggerType::Readout) {
        limits_.rateFactor = 0;
    }
    add(*event.banks.result);
}

void ChannelWatch::add(const calo::Result& result) {
    const std::uint32_t window = config_.pedestalSamples;
    for (std::size_t c = 0; c < sums_.size(); ++c) {
        const calo::ChannelSummary& own = result.channels[c];
        sums_[c].fills += (own.flags & calo::kAbsent) == 0 ? 1 : 0;
        if ((own.flags & (calo::kAbsent | calo::kPulseInPedestal)) == 0) {
            ++sums_[c].quietFills;
            sums_[c].pedestals += own.pedestal(window);
            sums_[c].variances += own.variance(window);
        }
    }
    for (const calo::Island& island : result.islands) {
        for (std::size_t k = 0; k < island.channelCount; ++k) {
            const std::uint32_t c = result.channelsOf(island)[k];
            const auto samples = result.samplesOf(island).subspan(k * island.length, island.length);
            const double peak = config_.polarityOf(c) == calo::Polarity::Positive ? std::ranges::max(samples)
                                                                                  : std::ranges::min(samples);
            const double height = signOf(config_.polarityOf(c)) * (peak - result.channels[c].pedestal(window));
            if (height > config_.channels[c].threshold.value_or(config_.threshold)) {
                ++sums_[c].hits;
                sums_[c].heights += height;
            }
        }
    }
    const bool whole = ++fills_ % limits_.windowFills == 0;
    if (whole || fills_ < limits_.windowFills) {
        publish(whole);
    }
}

ChannelHealth ChannelWatch::judge(std::size_t channel) const {
    const Sums& own = sums_[channel];
    const calo::Channel& place = config_.channels[channel];
    std::vector<double> around;
    for (std::size_t c = 0; c < sums_.size(); ++c) {
        const calo::Channel& other = config_.channels[c];
        if (c != channel && std::abs(other.x - place.x) <= 1 && std::abs(other.y - place.y) <= 1 &&
            !other.masked && sums_[c].fills > 0) {
            around.push_back(sums_[c].hits);
        }
    }
    // Compare with the second busiest neighbour, so that one hot channel neither makes others look dead nor hides
    // a second.
    std::ranges::sort(around, std::greater());
    if (around.size() >= 2 && limits_.rateFactor > 0) {
        if (own.hits == 0 && around[1] >= kEnoughHits) {
            return ChannelHealth::Dead;
        }
        if (own.hits > kEnoughHits + (limits_.rateFactor * around[1])) {
            return ChannelHealth::Hot;
        }
    }
    if (const std::optional<double>& first = firstPedestals_[channel]; first && own.quietFills > 0) {
        // A drift must exceed the limit by five standard errors of the difference between two windows.
        const double error = std::sqrt(2 * own.variances / config_.pedestalSamples) / own.quietFills;
        if (std::abs((own.pedestals / own.quietFills) - *first) >
            (limits_.pedestalCounts / scales_[channel].step) + (5 * error)) {
            return ChannelHealth::Drifting;
        }
    }
    return ChannelHealth::Ok;
}

void ChannelWatch::publish(bool whole) {
    shared_.update([&](std::vector<ChannelStatus>& channels) {
        channels.resize(sums_.size());
        for (std::size_t c = 0; c < sums_.size(); ++c) {
            const Sums& own = sums_[c];
            ChannelHealth health = own.fills == 0 ? ChannelHealth::Absent : (whole ? judge(c) : ChannelHealth::Ok);
            health = config_.channels[c].masked ? ChannelHealth::Masked : health;
            channels[c] = {health,
                           own.hits / own.fills,
                           scales_[c].step * own.heights / own.hits,
                           scales_[c].ofEngine(own.pedestals / own.quietFills),
                           scales_[c].step * std::sqrt(own.variances / own.quietFills),
                           config_.polarityOf(c) == calo::Polarity::Negative};
        }
    });
    for (std::size_t c = 0; whole && c < sums_.size(); ++c) {
        if (const Sums own = std::exchange(sums_[c], {}); !firstPedestals_[c] && own.quietFills > 0) {
            firstPedestals_[c] = own.pedestals / own.quietFills;
        }
    }
}

}  // namespace beambench::bench
