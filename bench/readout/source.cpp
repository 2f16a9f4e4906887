#include "bench/readout/source.hpp"

namespace beambench::bench {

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
