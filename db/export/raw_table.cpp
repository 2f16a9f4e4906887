#include "db/export/raw_table.hpp"

#include <algorithm>

#include "db/export/cells.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::db {
namespace {

/// Another program's file does not say how its crate is cabled. It gets g-2's 54 channels, and after them the
/// crate's other inputs in slot order, so that no samples are left out.
wire::ChannelMap assumedCabling() {
    wire::ChannelMap map = wire::standardMap(wire::kCalorimeterChannels);
    for (const wire::Cable& input : wire::standardMap(std::size_t{wire::amc13::kSlots} * wire::wfd5::kChannels)) {
        if (((wire::channelsInSlot(map, input.slot) >> input.channel) & 1U) == 0) {
            map.push_back(input);
        }
    }
    return map;
}

/// A front-panel readout holds several fills, and a laser or pedestal trigger none.
void writeRawOfCrate(const Place& at, std::span<const std::byte> payloads, const TakeRow& row) {
    using wire::wfd5::TriggerType;
    if (payloads.size() > wire::kMaxEventBytes) {
        at.banks.fail("it has more raw data than a crate can send");
    }
    std::vector<std::byte> aligned(payloads.begin(), payloads.end());
    const wire::CrateEvent event = wire::indexPayloads(aligned);
    if (event.type != TriggerType::Muon && event.type != TriggerType::Readout) {
        return;
    }
    if (event.type == TriggerType::Readout && !at.banks.info()) {
        at.banks.fail(
            "it is a front-panel readout, whose fills this file does not number. Give the file to `process` with "
            "--set record.raw_prescale=1, and export the run that this makes");
    }
    event.swapBigEndianSamples();
    const wire::ChannelMap map = at.map.empty() ? assumedCabling() : at.map;
    for (std::uint32_t c = 0; c < map.size(); ++c) {
        const wire::ChannelIndex* input = map[c].slot != 0 ? event.channel(map[c].slot, map[c].channel) : nullptr;
        const std::uint32_t waveforms = input != nullptr ? input->waveforms : 0;
        for (std::uint32_t w = 0; w < (event.type == TriggerType::Muon ? std::min(waveforms, 1U) : waveforms);
             ++w) {
            const Cell fill = whole(static_cast<std::uint64_t>(at.fill) + w);
            for (std::int64_t sample = 0; const std::int16_t counts : event.samples(*input, w)) {
                row({fill, at.crate, whole(c), sample++, sampleCell(at.scales.of(c), counts)});
            }
        }
    }
}

}  // namespace

StoredIsland rawWaveforms(const Place& at) {
    std::optional<StoredWaveforms> stored = at.banks.waveforms();
    if (!stored) {
        return {};
    }
    if (!at.map.empty() && stored->channels != at.map.size()) {
        at.banks.fail(fmt::format("its waveforms are of {} channels, and the run's header lists {}",
                                  stored->channels, at.map.size()));
    }
    return std::move(stored->present);
}

void writeRaw(const Place& at, const TakeRow& row) {
    if (const auto payloads = at.banks.raw()) {
        writeRawOfCrate(at, *payloads, row);
    }
    const StoredIsland present = rawWaveforms(at);
    for (const StoredIsland::Trace& trace : present.traces) {
        for (std::size_t i = 0; i < present.length; ++i) {
            row({at.fill, at.crate, whole(trace.channel), whole(i),
                 sampleCell(at.scales.of(trace.channel), present.sample(trace, i))});
        }
    }
}

}  // namespace beambench::db
