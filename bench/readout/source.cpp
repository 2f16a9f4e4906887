#include "bench/readout/source.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {

void SourceInfo::applyChannelMapFile(const Settings::Crate& crate) {
    if (crate.channelMap.empty()) {
        return;
    }
    db::LabelledChannelMap file = labelledMapOf(crate);
    if (file.map.size() != map.size()) {
        throw InputError(fmt::format("{} has {} channels, but {} lists {}", origin, map.size(), crate.channelMap,
                                     file.map.size()));
    }
    map = std::move(file.map);
    for (std::size_t c = 0; c < map.size(); ++c) {
        map[c].slot = map[c].channel = 0;
        if (!file.labels[c].empty()) {
            channels.at(c).label = file.labels[c];
        }
    }
}

Settings withFindingsOf(const SourceInfo& source, Settings settings) {
    settings.calo.engine.pedestalSamples = source.pedestalSamples.value_or(settings.calo.engine.pedestalSamples);
    if (source.threshold) {
        // The pulse finder's threshold is scaled by the same factor as the islands' threshold.
        if (settings.pulses.threshold == Settings().pulses.threshold &&
            !settings.typed.contains("pulses.threshold")) {
            settings.pulses.threshold *= *source.threshold / settings.calo.engine.threshold;
        }
        settings.calo.engine.threshold = *source.threshold;
    }
    if (!source.thresholds.empty()) {
        settings.calo.thresholds = source.thresholds;
    }
    if (source.hasUnevenRates && settings.alarms.rateFactor == Settings().alarms.rateFactor &&
        !settings.typed.contains("alarms.rate_factor")) {
        settings.alarms.rateFactor = 0;
    }
    if (source.isOnlyCopy && settings.record.rawPrescale == Settings().record.rawPrescale &&
        !settings.typed.contains("record.raw_prescale")) {
        settings.record.rawPrescale = 1;
    }
    return settings;
}

const wire::ChannelIndex* usableChannel(const wire::CrateEvent& event, const wire::Cable& cable,
                                        std::uint32_t samples, std::uint32_t waveform) {
    const wire::ChannelIndex* channel = event.channel(cable.slot, cable.channel);
    return channel != nullptr && channel->samples == samples && waveform < channel->waveforms ? channel : nullptr;
}

calo::Fill locateFill(const SourceInfo& source, const RawEvent& event, std::uint32_t waveform,
                      std::span<std::span<const std::int16_t>> channels) {
    if (!event.crate) {
        for (std::size_t c = 0; c < channels.size(); ++c) {
            channels[c] = event.plain.subspan(c * source.samples,
                                              !event.onlyChannel || event.onlyChannel == c ? source.samples : 0);
        }
        return {channels, std::as_bytes(event.plain)};
    }
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const wire::ChannelIndex* channel = usableChannel(*event.crate, source.map[c], source.samples, waveform);
        channels[c] =
            channel != nullptr ? event.crate->samples(*channel, waveform) : std::span<const std::int16_t>();
    }
    return {channels, event.fills == 1 ? event.crate->payload : std::span<std::byte>()};
}

db::EventInfo infoOfFill(const SourceInfo& source, const RawEvent& event, std::uint32_t waveform) {
    db::EventInfo info = event.info;
    info.fill += waveform;
    info.lostBefore = waveform == 0 ? info.lostBefore : 0;
    if (!event.crate || event.crate->type != wire::wfd5::TriggerType::Readout) {
        return info;
    }
    // Each waveform of a front-panel readout has a trigger time of its own.
    for (auto cable = source.map.rbegin(); cable != source.map.rend(); ++cable) {
        if (const wire::ChannelIndex* channel = usableChannel(*event.crate, *cable, source.samples, waveform)) {
            const std::int64_t clock =
                wire::unwrap(event.crate->asyncClock(*channel, waveform), wire::wfd5::kClockBits, info.clock);
            info.unixNs += info.unixNs != 0 ? (clock - info.clock) * wire::wfd5::kClockTickNs : 0;
            info.clock = clock;
            break;
        }
    }
    return info;
}

std::optional<std::uint32_t> boardSerialOf(const SourceInfo& source, const RawEvent& event, std::size_t channel) {
    return event.crate ? std::optional(event.crate->board(source.map.at(channel).slot).serial) : std::nullopt;
}

bool RawEvent::mustKeepRaw() const {
    return info.triggerType == static_cast<std::int64_t>(wire::wfd5::TriggerType::Readout);
}

}  // namespace beambench::bench
