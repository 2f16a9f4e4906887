#include "bench/pipeline/hit_processor.hpp"

#include <algorithm>

namespace beambench::bench {
namespace {

const EventCounter hitCount("hits", "Signals that came without a waveform, from a tracker's TDCs or from a list");

std::optional<StrawDecoder> decoderFor(const Settings& settings, const SourceInfo& source) {
    return recordsOf(source.map, true) == Records::StrawHits
               ? std::make_optional<StrawDecoder>(source.map, settings.crate.tracker)
               : std::nullopt;
}

}  // namespace

HitProcessor::HitProcessor(const Settings& settings, const SourceInfo& source, const Tuning& tuning)
    : source_(source),
      tuning_(tuning),
      limits_(settings.alarms),
      straws_(decoderFor(settings, source)),
      table_(recordsOf(source.map, true), straws_ ? straws_->mostHits() : 1),
      hits_(source.map.size()) {}

void HitProcessor::add(const HitRow& row) {
    ++hits_[row.channel];
    if (!tuning_.config.channels[row.channel].masked) {
        table_.add(row);
    }
}

void HitProcessor::process(Event& event) {
    const RawEvent& raw = event.raw;
    table_.clear();
    if (raw.listed) {
        add({.channel = static_cast<std::uint16_t>(raw.onlyChannel.value_or(0)),
             .timeNs = raw.stampNs.value_or(NAN),
             .charge = raw.listed->charge,
             .shortCharge = raw.listed->shortCharge,
             .flags = raw.listed->flags,
             .saturated = raw.isClipped});
    }
    for (const StrawHit& hit : straws_&& raw.crate ? straws_->decode(*raw.crate) : std::span<const StrawHit>()) {
        const auto offsetNs = static_cast<float>(tuning_.constants.channels[hit.channel].delayNs);
        add({hit.channel, hit.timeNs, hit.widthNs, hit.afterStartNs - offsetNs});
    }
    event.counts[hitCount] = table_.size();
    event.tables.push_back(table_.forWriting());
    if (const bool isWhole = ++fills_ % limits_.windowFills == 0; isWhole || fills_ < limits_.windowFills) {
        publish(isWhole);
    }
}

void HitProcessor::publish(bool isWhole) {
    constexpr double kEnoughToJudge = 50;
    const auto fills = static_cast<double>(std::min<std::uint64_t>(fills_, limits_.windowFills));
    // Each channel of a list triggers by itself, so its rate says nothing of its health.
    const bool judges = isWhole && straws_ && limits_.rateFactor > 0;
    const std::vector<double> usual = judges ? usualCounts(source_.map, hits_) : std::vector<double>();
    shared_.update([&](std::vector<ChannelStatus>& channels) {
        channels.resize(hits_.size());
        for (std::size_t c = 0; c < channels.size(); ++c) {
            channels[c] = {ChannelHealth::Ok, hits_[c] / fills, NAN, NAN, NAN};
            if (tuning_.config.channels[c].masked) {
                channels[c].health = ChannelHealth::Masked;
            } else if (judges && hits_[c] == 0 && usual[c] >= kEnoughToJudge) {
                channels[c].health = ChannelHealth::Dead;
            } else if (judges && hits_[c] > kEnoughToJudge + (limits_.rateFactor * usual[c])) {
                channels[c].health = ChannelHealth::Hot;
            }
        }
    });
    if (isWhole) {
        std::ranges::fill(hits_, 0);
    }
}

}  // namespace beambench::bench
