#pragma once

// The bytes of a crate's link, made and taken apart without sockets.

#include <algorithm>
#include <string>
#include <vector>

#include "bench/emulation/emulation.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::test {

/// Two boards, with fills of several blocks. `more` overrides.
inline std::vector<std::string> smallCrate(const std::vector<std::string>& more = {}) {
    std::vector<std::string> all{"beam.seed=5",         "crate.channels=7",           "crate.samples=12000",
                                 "beam.lifetime_us=5",  "beam.positrons_per_fill=30", "beam.injection_sample=500",
                                 "trigger.rate_hz=200", "alarms.disk_gb=0",           "alarms.disk_minutes=0"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
}

inline bench::Settings smallSettings(const std::vector<std::string>& more = {}) {
    return bench::loadSettings({}, smallCrate(more));
}

inline std::string encode(bench::Simulation& simulation, const emulator::Trigger& trigger) {
    std::string link;
    simulation.encode(trigger, [&](std::span<const std::byte> bytes) {
        link.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        return true;
    });
    return link;
}

inline std::string encodeFills(const bench::Settings& settings, std::uint64_t fills) {
    bench::Simulation simulation(settings);
    std::string link;
    for (std::uint64_t fill = 0; fill < fills; ++fill) {
        link += encode(simulation, simulation.trigger(fill));
    }
    return link;
}

/// All the events in some bytes, which arrive at most `chunk` at a time.
struct Unpacked {
    explicit Unpacked(std::string_view link, std::size_t chunk = SIZE_MAX) {
        const auto read = [&](std::span<std::byte> to) {
            const std::size_t size = link.copy(reinterpret_cast<char*>(to.data()), std::min(to.size(), chunk));
            link.remove_prefix(size);
            return size;
        };
        readAll(wire::Unpacker(read, true));
    }

    /// The same for bytes that the unpacker may look at where they are.
    explicit Unpacked(const wire::LendBytes& lend) { readAll(wire::Unpacker(lend, true)); }

    void readAll(wire::Unpacker unpacker) {
        while (const auto event =
                   unpacker.next([&](std::size_t bytes) { return std::span(memory.emplace_back(bytes)); })) {
            events.push_back(*event);
        }
        skipped = unpacker.skippedBytes();
    }

    std::vector<std::vector<std::byte>> memory;
    std::vector<wire::CrateEvent> events;
    std::uint64_t skipped = 0;
};

/// Empty for a channel that cannot be trusted.
inline std::vector<std::int16_t> samplesOf(const wire::CrateEvent& event, const wire::Cable& cable,
                                           std::size_t waveform = 0) {
    const wire::ChannelIndex* channel = event.channel(cable.slot, cable.channel);
    const auto samples = channel != nullptr ? event.samples(*channel, waveform) : std::span<const std::int16_t>();
    return {samples.begin(), samples.end()};
}

/// What the detector digitized.
inline std::vector<std::int16_t> trueSamples(const emulator::Detector& detector, std::uint64_t fill,
                                             std::size_t channel, std::uint32_t samples) {
    emulator::Shot shot;
    detector.shoot(emulator::ShotKind::Fill, fill, {samples}, shot);
    std::vector<std::int16_t> waveform(samples);
    detector.digitize(shot, channel, 0, waveform);
    return waveform;
}

}  // namespace beambench::test
