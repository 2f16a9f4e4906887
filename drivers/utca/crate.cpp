#include "drivers/utca/crate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "beambench/errors.hpp"
#include "drivers/wire/amc13.hpp"

namespace beambench::utca {
namespace {

using wire::amc13::kSlots;
namespace channel_register = wire::wfd5::channel_register;

constexpr double kCrossingSeconds = 25e-9;
constexpr double kOrbitSeconds = wire::amc13::kCrossingsPerOrbit * kCrossingSeconds;
constexpr double kLongestSpacing = 65536;

}  // namespace

CrateAddress CrateAddress::parse(std::string_view amc13, std::string_view link, std::string_view wfd5) {
    CrateAddress address{.amc13 = ip::Endpoint::parse(amc13, wire::ipbus::kPort)};
    address.link = ip::Endpoint::parse(link.empty() ? address.amc13.host : link, wire::amc13::kDataPort);
    constexpr std::string_view kSlot = "{slot}";
    const std::size_t at = wfd5.find(kSlot);
    if (!wfd5.empty() && at == std::string_view::npos) {
        throw InputError(
            fmt::format("crate.wfd5 is '{}', but must hold {} where the slot's number goes", wfd5, kSlot));
    }
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        address.boards.push_back(
            wfd5.empty() ? ip::Endpoint{address.amc13.host, static_cast<std::uint16_t>(address.amc13.port + slot)}
                         : ip::Endpoint::parse(
                               fmt::format("{}{}{}", wfd5.substr(0, at), slot, wfd5.substr(at + kSlot.size())),
                               wire::ipbus::kPort));
    }
    return address;
}

void CrateSetup::validate() const {
    int most = 0;
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        most = std::max(most, std::popcount(wire::channelsInSlot(map, slot)));
    }
    for (const auto& [name, shape] : {std::pair{"muon", muon}, {"laser", laser}, {"pedestal", pedestal}}) {
        const std::uint64_t words = wire::wfd5::kBoardWords + (shape.words() * static_cast<unsigned>(most));
        if (words > wire::wfd5::kMaxWords) {
            throw InputError(
                fmt::format("a {} event of {} x {} samples on {} channels is {} words, and a WFD5 sends "
                            "at most {}: record fewer samples",
                            name, shape.waveforms, shape.bursts * wire::wfd5::kBurstSamples, most, words,
                            wire::wfd5::kMaxWords));
        }
    }
}

Crate::Crate(const CrateAddress& address, RetryPolicy policy)
    : amc13_(address.amc13, AddressTable::amc13(), policy) {
    const std::uint32_t ready = amc13_.read("slots.ready");
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        if ((ready >> (slot - 1) & 1U) != 0) {
            boards_.emplace(slot, Board(address.boards.at(slot - 1), AddressTable::wfd5(), policy));
        }
    }
}

std::vector<unsigned> Crate::slots() const {
    std::vector<unsigned> slots;
    slots.reserve(boards_.size());
    for (const auto& [slot, unused] : boards_) {
        slots.push_back(slot);
    }
    return slots;
}

Board& Crate::board(unsigned slot) {
    const auto found = boards_.find(slot);
    if (found == boards_.end()) {
        throw DeviceError(
            fmt::format("the crate at {} has no board in slot {}: seat it, or change crate.channels or "
                        "the channel map",
                        amc13_.client().target().text(), slot));
    }
    return found->second;
}

std::uint32_t Crate::setUp(const CrateSetup& setup) {
    setup.validate();
    amc13_.write("control", 0);
    std::uint32_t enabled = 0;
    for (unsigned slot = 1; slot <= kSlots; ++slot) {
        if (wire::channelsInSlot(setup.map, slot) != 0) {
            setUpBoard(slot, setup);
            enabled |= 1U << (slot - 1);
        }
    }
    const std::uint32_t local = setup.trigger == TriggerSource::Local ? 1 : 0;
    amc13_.write("slots.enabled", enabled);
    amc13_.write("slots.sfp_enabled", 1);
    amc13_.write("source_id", setup.sourceId);
    amc13_.write("control.local_triggers", local);
    amc13_.write("control.ttc_loopback", local);
    amc13_.write("control.daq_link", 1);
    amc13_.write("action.reset", 1);
    amc13_.write("action.reset_counters", 1);
    amc13_.write("action.reset_event_number", 1);
    return board(setup.map.front().slot).read("next_trigger");
}

void Crate::requireFirmware(unsigned slot) {
    Board& wfd5 = board(slot);
    if (wfd5.read("firmware.channels_programmed") == 0 || wfd5.read("firmware.golden") != 0) {
        throw DeviceError(
            fmt::format("the WFD5 in slot {} has not loaded its firmware: power-cycle or reprogram it", slot));
    }
}

void Crate::setUpBoard(unsigned slot, const CrateSetup& setup) {
    requireFirmware(slot);
    Board& wfd5 = board(slot);
    const std::uint32_t async = setup.trigger == TriggerSource::FrontPanel ? 1 : 0;
    const std::uint32_t channels = wire::channelsInSlot(setup.map, slot);
    wfd5.write("control.reset", 1);
    wfd5.write("control.reset", 0);
    wfd5.write("control.async", async);
    wfd5.write("control.accept_pulses", async);
    wfd5.write("control.channels", channels);
    wfd5.write("control.little_endian", 1);
    wfd5.write("control.trigger_types", setup.withSamples ? 7 : 0);
    const std::uint64_t limit = async != 0 ? UINT64_MAX : (setup.bufferFills * setup.muon.storedBursts()) - 1;
    wfd5.write("limits.memory",
               static_cast<std::uint32_t>(std::min<std::uint64_t>(limit, wire::wfd5::kMemoryLimitBursts)));

    for (unsigned channel = 0; channel < wire::wfd5::kChannels; ++channel) {
        if ((channels >> channel & 1U) == 0) {
            continue;
        }
        for (const auto& [group, shape] : {std::pair{channel_register::kMuon, setup.muon},
                                           {channel_register::kLaser, setup.laser},
                                           {channel_register::kPedestal, setup.pedestal}}) {
            wfd5.writeChannel(channel, group.bursts, shape.bursts);
            wfd5.writeChannel(channel, group.waveforms, shape.waveforms);
            wfd5.writeChannel(channel, group.gap, shape.gap);
        }
        wfd5.writeChannel(channel, channel_register::kAsyncBursts, setup.frontPanel.bursts);
        wfd5.writeChannel(channel, channel_register::kAsyncPretrigger, setup.frontPanel.gap);
        if (const auto held = wfd5.readChannel(channel, channel_register::kMuon.bursts);
            held != setup.muon.bursts) {
            throw DeviceError(fmt::format("slot {}, channel {}: wrote a length of {} bursts, and read back {}",
                                          slot, channel, setup.muon.bursts, held));
        }
    }
}

void Crate::setOffsets(unsigned slot, const std::map<unsigned, std::uint16_t>& codes) {
    namespace dac = wire::wfd5::offset_dac;
    Board& wfd5 = board(slot);
    for (const auto& [channel, code] : codes) {
        for (const dac::Output& output : dac::outputsFor(channel, code)) {
            wfd5.write(Register{.name = "an offset DAC", .address = dac::kBase + output.offset}, output.word);
        }
    }
    wfd5.write("offset_dacs", 0);
    wfd5.write("offset_dacs", 1);
}

std::uint16_t Crate::offset(unsigned slot, unsigned channel) {
    namespace dac = wire::wfd5::offset_dac;
    const Register first{.name = "an offset DAC",
                         .address = dac::kBase + dac::outputsFor(channel, 0).front().offset};
    return static_cast<std::uint16_t>(dac::kCode.of(board(slot).read(first)));
}

void Crate::startTriggers() {
    amc13_.write("control.run", 1);
}

void Crate::stopTriggers() {
    amc13_.write("control.run", 0);
}

void Crate::sendTrain(std::uint32_t triggers, std::chrono::duration<double> spacing) {
    const bool inOrbits = spacing.count() > kLongestSpacing * kCrossingSeconds;
    const double steps = std::round(spacing.count() / (inOrbits ? kOrbitSeconds : kCrossingSeconds));
    amc13_.write("local_trigger.kind", inOrbits ? 0 : 2);
    amc13_.write("local_trigger.spacing", static_cast<std::uint32_t>(std::clamp(steps, 1.0, kLongestSpacing)) - 1);
    amc13_.write("local_trigger.burst", triggers - 1);
    amc13_.write("action.send_burst", 1);
}

CrateCounters Crate::counters() {
    // The counters are read in this order so that the time between the reads is not counted as dead time.
    const auto running = static_cast<double>(amc13_.readCounter("run_time"));
    const auto ready = static_cast<double>(amc13_.readCounter("ready_time"));
    return {amc13_.readCounter("triggers"), running > ready ? 1 - (ready / running) : 0};
}

std::uint64_t Crate::retries() const {
    std::uint64_t total = amc13_.client().retries();
    for (const auto& [slot, wfd5] : boards_) {
        total += wfd5.client().retries();
    }
    return total;
}

}  // namespace beambench::utca
