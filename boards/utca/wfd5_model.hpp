#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "boards/utca/channel_chip.hpp"
#include "boards/utca/strobed_chip.hpp"
#include "boards/utca/trigger.hpp"

namespace beambench::emulator {

/// One WFD5 with the master firmware 3.1.1: its registers, its counters, and how full its memory is.
class Wfd5Model {
public:
    /// What the board gets from outside, apart from triggers and IPbus.
    struct Inputs {
        bool hasTtcClock = false;
        bool cannotLock = false;    ///< its synthesizer is broken
        bool latchesError = false;  ///< it sees corrupt data from its channels all the time
    };

    /// `firstTrigger` is what its trigger counter starts from.
    Wfd5Model(std::uint32_t serial, std::uint64_t firstTrigger);

    /// Tells the board what time it is, in seconds, and its inputs from then on.
    void advanceTo(double seconds, const Inputs& inputs);

    std::optional<std::uint32_t> read(std::uint32_t address);
    bool write(std::uint32_t address, std::uint32_t value);
    /// Call it before each access. Returns true if the access gets a bus time-out.
    bool timesOut(std::uint32_t address);
    /// The number of resets so far. Each restarts the board's IPbus core.
    [[nodiscard]] std::uint64_t resets() const { return resets_; }
    /// False for a moment after a reset, while its Ethernet port comes up again.
    [[nodiscard]] bool answers() const { return now_ >= answersFrom_; }

    [[nodiscard]] bool isAsync() const;
    /// How many front-panel waveforms one readout can carry; 0 while the board takes none.
    [[nodiscard]] std::uint32_t readoutCapacity() const;
    /// One of wire::amc13::tts.
    [[nodiscard]] std::uint32_t tts() const;

    // The timing system's broadcasts. `tick` is a time by the TTC clock.
    void resetTriggerNumber() { nextTrigger_ = firstTrigger_; }
    void resetTimeStamp(std::uint64_t tick);

    /// Counts a trigger that the board has no room for, or that is no part of the run.
    void countTrigger() { ++nextTrigger_; }
    /// Stores a trigger in the board's memory, until release(). Returns nothing if the board has stopped.
    std::optional<BoardRecord> record(const Trigger& trigger);
    void release(const BoardRecord& record);
    /// Counts front-panel triggers for which a readout had no room.
    void countOverflows(std::uint32_t triggers) { overflows_ += triggers; }

private:
    void reset();
    void writeControl(std::uint32_t value);
    void loadChannelChips();
    ChannelChip* chipAt(std::uint32_t address);
    [[nodiscard]] bool isLocked() const;
    [[nodiscard]] std::uint32_t errors() const;
    [[nodiscard]] std::optional<std::uint32_t> readStatus(std::uint32_t index) const;
    [[nodiscard]] BoardRecord plan(wire::wfd5::TriggerType type, std::uint32_t frontPanelWaveforms) const;

    std::uint32_t serial_;
    std::uint64_t firstTrigger_;
    Inputs inputs_;
    std::array<std::uint32_t, 5> settings_;
    std::array<ChannelChip, wire::wfd5::kChannels> chips_;
    StrobedChip dacs_;
    StrobedChip synthesizer_;
    std::uint64_t resets_ = 0;

    // Times, in seconds.
    double now_ = 0;
    double answersFrom_ = 0;
    double lockedFrom_ = 0;
    double chipsLoadedFrom_ = 0;
    double clockZero_ = 0;  ///< the last reset

    /// The time of the last time-stamp reset, if one came after the board's own reset.
    std::optional<std::uint64_t> zeroTick_;
    std::uint64_t recordsUntilTick_ = 0;
    std::uint64_t nextTrigger_;
    bool waitsForChannel_ = false;  ///< the master chip hangs until a reset
    bool gotTriggerTooSoon_ = false;
    std::uint64_t storedBursts_ = 0;
    std::uint32_t overflows_ = 0;
    wire::wfd5::TriggerType lastType_ = wire::wfd5::TriggerType::Muon;
    std::uint64_t lastClock_ = 0;
};

}  // namespace beambench::emulator
