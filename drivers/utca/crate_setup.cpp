// The set-up of a crate. It has the order of g-2's readout program, but polls where that program sleeps.

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "drivers/utca/crate.hpp"
#include "drivers/wire/amc13.hpp"

namespace beambench::utca {
namespace {

// The longest waits. g-2 sleeps for 2 s after a change of mode, 5 s after a reset, and 1 s for the others.
constexpr std::chrono::seconds kLoadPatience(3);
constexpr std::chrono::seconds kResetPatience(10);
constexpr std::chrono::seconds kLockPatience(2);
constexpr std::chrono::seconds kReadyPatience(1);

void writeDividers(Board& wfd5) {
    for (unsigned c = 0; c < wire::wfd5::kChannels; ++c) {
        wfd5.write(fmt::format("synthesizer.divider{}", c), wire::wfd5::synthesizer::kFullRateDivider);
    }
}

/// Firmware versions differ in the sample rate that they start with, and other programs may have set a third.
void programSampleRate(Board& wfd5, unsigned slot) {
    writeDividers(wfd5);
    for (unsigned c = 0; c < wire::wfd5::kChannels; ++c) {
        if (wfd5.read(fmt::format("synthesizer.divider{}", c)) != wire::wfd5::synthesizer::kFullRateDivider) {
            throw DeviceError(
                fmt::format("the WFD5 in slot {} does not take the sample rate: power-cycle it", slot));
        }
    }
    // A strobe that stayed at 1 would make the reset send the words of power-up.
    for (const std::uint32_t strobe : {0U, 1U, 0U}) {
        wfd5.write("synthesizer.strobe", strobe);
    }
}

/// Each change of a mode's bit loads the channel chips again, so both bits change in one write.
void chooseMode(Board& wfd5, bool frontPanel) {
    const Register& async = wfd5.at("control.async");
    wfd5.client().modifyBits(async.address, ~(async.mask | wfd5.at("control.circular_buffer").mask),
                             frontPanel ? async.mask : 0);
}

void setUpChannel(Board& wfd5, unsigned slot, unsigned channel, const CrateSetup& setup) {
    namespace channel_register = wire::wfd5::channel_register;
    for (const auto& [group, shape] : {std::pair{channel_register::kMuon, setup.muon},
                                       {channel_register::kLaser, setup.laser},
                                       {channel_register::kPedestal, setup.pedestal}}) {
        wfd5.writeChannel(channel, group.bursts, shape.bursts);
        wfd5.writeChannel(channel, group.waveforms, shape.waveforms);
        wfd5.writeChannel(channel, group.gap, shape.gap);
    }
    wfd5.writeChannel(channel, channel_register::kAsyncBursts, setup.frontPanel.bursts);
    wfd5.writeChannel(channel, channel_register::kAsyncPretrigger, setup.frontPanel.gap);
    if (const auto held = wfd5.readChannel(channel, channel_register::kMuon.bursts); held != setup.muon.bursts) {
        throw DeviceError(fmt::format("slot {}, channel {}: wrote a length of {} bursts, and read back {}", slot,
                                      channel, setup.muon.bursts, held));
    }
}

}  // namespace

std::optional<std::uint32_t> Crate::setUp(const CrateSetup& setup) {
    setup.validate();
    requireBoards(setup);
    source_ = setup.trigger;
    setUpAmc13(setup);
    resetBoards(setup);
    for (const unsigned slot : slotsOf(setup.map)) {
        setUpBoard(slot, setup);
    }
    resetUntilReady(setup);
    return commonTriggerNumber(setup);
}

void Crate::requireBoards(const CrateSetup& setup) {
    for (const unsigned slot : slotsOf(setup.map)) {
        requireFirmware(slot);
    }
    for (unsigned slot = 1; slot <= setup.trackerSlots; ++slot) {
        if (!boards_.contains(slot)) {
            throw DeviceError(
                fmt::format("the crate at {} has no FC7 in slot {}: seat it, or change tracker.stations",
                            amc13_.client().target().text(), slot));
        }
    }
}

void Crate::requireFirmware(unsigned slot) {
    Board& wfd5 = board(slot);
    if (wfd5.read("firmware.golden") != 0 || !wfd5.await("firmware.channels_programmed", 1, kLoadPatience)) {
        throw DeviceError(
            fmt::format("the WFD5 in slot {} has not loaded its firmware: power-cycle or reprogram it", slot));
    }
}

// The loop-back clock is switched on only if no signal comes without it. Otherwise it would go into the timing
// system's busy input.
bool Crate::findClock(const CrateSetup& setup) {
    if (amc13_.read("control.ttc_loopback") != 0) {
        amc13_.write("control.ttc_loopback", 0);
        // Nothing shows when the receiver has noticed that the clock is gone.
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    if (amc13_.read("cages.ttc_lost") == 0) {
        return true;
    }
    if (setup.trigger == TriggerSource::Local && !setup.needsTimingSystem) {
        amc13_.write("control.ttc_loopback", 1);
    }
    if (amc13_.await("cages.ttc_lost", 0, kReadyPatience)) {
        return true;
    }
    amc13_.write("control.ttc_loopback", 0);
    return false;
}

// A board needs the clock for its own reset, and gets it only once its slot is enabled.
void Crate::setUpAmc13(const CrateSetup& setup) {
    amc13_.write("control.run", 0);
    if (!findClock(setup)) {
        const std::string text = noClockProblem(setup).text();
        if (setup.trigger == TriggerSource::Local) {
            throw DeviceError(text);
        }
        throw NoTimingSystem(text);
    }
    if (const std::optional<Problem> problem = linkProblem()) {
        throw DeviceError(problem->text());
    }
    const std::uint32_t loopBack = amc13_.read("control") & amc13_.at("control.ttc_loopback").mask;
    amc13_.write("control",
                 loopBack | amc13_.at("control.local_triggers").mask | amc13_.at("control.daq_link").mask);
    amc13_.write("slots.enabled", slotBitsOf(setup));
    amc13_.write("tts_ignored", 0);
    amc13_.write("source_id", setup.sourceId);

    const bool isLinkSetUp = amc13_.read("slots.sfp_enabled") == 1 && amc13_.read("slots.link_down") == 0 &&
                             (!linkAddress_ || amc13_.read("link_address") == *linkAddress_);
    if (!isLinkSetUp) {
        amc13_.write("slots.sfp_enabled", 1);
        if (linkAddress_) {
            amc13_.write("link_address", *linkAddress_);
        }
        amc13_.write("action.reset_link", 1);
    }
    amc13_.write("control.run", 1);
}

// Each step is started on all boards before any is waited for.
void Crate::resetBoards(const CrateSetup& setup) {
    const std::vector<unsigned> slots = slotsOf(setup.map);
    const bool frontPanel = setup.trigger == TriggerSource::FrontPanel;
    for (const unsigned slot : slots) {
        programSampleRate(board(slot), slot);
        board(slot).write("offset_dacs", 0);
        chooseMode(board(slot), frontPanel);
    }
    for (const unsigned slot : slots) {
        // A channel chip that is asked while it loads never answers, and the board then waits until a reset.
        if (!board(slot).await("firmware.async", frontPanel ? 1 : 0, kLoadPatience)) {
            throw DeviceError(fmt::format("the WFD5 in slot {} does not change its mode: power-cycle it", slot));
        }
        requireFirmware(slot);
        if (!board(slot).await("lock", wire::wfd5::synthesizer::kLocked, kLockPatience)) {
            fail(setup, fmt::format("the WFD5 in slot {} took too long to lock to the clock", slot));
        }
    }
    for (const unsigned slot : slots) {
        const Register& reset = board(slot).at("control.reset");
        board(slot).client().requestRestart(reset.address, reset.mask);
    }
    for (const unsigned slot : slots) {
        if (!board(slot).client().awaitRestart(kResetPatience)) {
            throw DeviceError(
                fmt::format("the WFD5 in slot {} did not answer within {} s of its reset: power-cycle it", slot,
                            kResetPatience.count()));
        }
    }
}

void Crate::setUpBoard(unsigned slot, const CrateSetup& setup) {
    Board& wfd5 = board(slot);
    const bool frontPanel = setup.trigger == TriggerSource::FrontPanel;
    const std::uint32_t channels = wire::channelsInSlot(setup.map, slot);
    wfd5.write("control.accept_pulses", frontPanel ? 1 : 0);
    wfd5.write("control.channels", channels);
    wfd5.write("control.little_endian", 1);
    wfd5.write("control.trigger_types", setup.withSamples ? 7 : 0);
    const std::uint64_t limit = frontPanel ? UINT64_MAX : (setup.bufferFills * setup.muon.storedBursts()) - 1;
    wfd5.write("limits.memory",
               static_cast<std::uint32_t>(std::min<std::uint64_t>(limit, wire::wfd5::kMemoryLimitBursts)));
    for (unsigned channel = 0; channel < wire::wfd5::kChannels; ++channel) {
        if ((channels >> channel & 1U) != 0) {
            setUpChannel(wfd5, slot, channel, setup);
        }
    }
    // The reset has restored these registers, but not the chip. This lets `reg dump` show what the chip holds.
    writeDividers(wfd5);
    writeOffsets(slot);
}

// A board's reset restarts its link to the AMC13, so the AMC13 is reset last.
void Crate::resetUntilReady(const CrateSetup& setup) {
    constexpr int kRounds = 3;
    for (int round = 0; round < kRounds; ++round) {
        amc13_.write("action.reset", 1);
        amc13_.write("action.reset_counters", 1);
        amc13_.write("action.reset_event_number", 1);
        if (amc13_.await("tts", wire::amc13::tts::kReady, kReadyPatience) && amc13_.read("board_tts") == 0) {
            return;
        }
    }
    fail(setup, fmt::format("the crate is not ready after {} resets (its TTS state is {}): power-cycle it",
                            kRounds, amc13_.read("tts")));
}

std::optional<std::uint32_t> Crate::commonTriggerNumber(const CrateSetup& setup) {
    const std::vector<unsigned> slots = slotsOf(setup.map);
    if (slots.empty()) {
        return std::nullopt;
    }
    const std::uint32_t first = board(slots.back()).read("next_trigger");
    for (const unsigned slot : slots) {
        if (board(slot).read("next_trigger") != first) {
            throw DeviceError(
                "triggers reach the boards while they are being set up, which puts their counts out of step: stop "
                "the timing system, and start it once the run waits for triggers");
        }
    }
    return first;
}

}  // namespace beambench::utca
