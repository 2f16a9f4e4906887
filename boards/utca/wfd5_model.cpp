#include "boards/utca/wfd5_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace beambench::emulator {
namespace {

using namespace wire::wfd5;
using wire::Field;

constexpr std::uint32_t kSettingsBase = 0x80;
constexpr std::size_t kBoardControl = 0;
constexpr std::size_t kMemoryLimit = 3;
constexpr std::uint32_t kStatusBase = 0x100;
constexpr std::uint32_t kStatusCount = 0x20;
constexpr std::uint32_t kPortBase = 0x4000;

constexpr Field kResetBoard{0, 0};
constexpr Field kAsync{1, 1};
constexpr Field kEnables{9, 5};
constexpr Field kLittleEndian{10, 10};
constexpr Field kTypes{13, 11};
constexpr Field kAcceptPulses{17, 17};
constexpr Field kCircularBuffer{25, 25};
/// Each mode has its own firmware for the channel chips, and a reset keeps the mode.
constexpr auto kModeBits = static_cast<std::uint32_t>(kAsync(1) | kCircularBuffer(1));
constexpr std::array<std::uint32_t, 5> kResetValues{0x3FE0, 10, 10, kMemoryLimitBursts, 0};

constexpr std::uint32_t kNotLocked = 1U << 0;
constexpr std::uint32_t kTriggerTooSoon = 1U << 2;
constexpr std::uint32_t kCorruptData = 1U << 3;
constexpr std::uint32_t kNearlyFull = 1U << 18;

/// The channels' firmware is 24 million bits, read from flash at 50 MHz.
constexpr double kLoadSeconds = 0.48;
// The sources do not say how long these two take.
constexpr double kEthernetSeconds = 0.01;
constexpr double kLockSeconds = 0.005;

StrobedChip::Words dacDefaults() {
    StrobedChip::Words words{};
    for (unsigned c = 0; c < kChannels; ++c) {
        for (const offset_dac::Output& output : offset_dac::outputsFor(c, offset_dac::kPowerUpCode)) {
            words.at(output.offset) = output.word;
        }
    }
    return words;
}

/// Only the words with dividers are modelled. The published firmware starts at 200 million samples a second.
StrobedChip::Words synthesizerDefaults() {
    return {0x00160180, 0x00140180, 0x00140181, 0x00140182, 0x00140783, 0x00140184, 0x00140185};
}

std::uint64_t burstsOf(const BoardRecord& record) {
    std::uint64_t most = 0;
    for (unsigned c = 0; c < kChannels; ++c) {
        most = std::max(most, record.records(c) ? record.channels.at(c).storedBursts() : 0);
    }
    return most;
}

}  // namespace

Wfd5Model::Wfd5Model(std::uint32_t serial, std::uint64_t firstTrigger)
    : serial_(serial),
      firstTrigger_(firstTrigger),
      settings_(kResetValues),
      dacs_(dacDefaults()),
      synthesizer_(synthesizerDefaults()),
      nextTrigger_(firstTrigger) {
    loadChannelChips();
}

void Wfd5Model::loadChannelChips() {
    for (std::uint32_t c = 0; c < kChannels; ++c) {
        chips_.at(c) = ChannelChip(c);
    }
}

void Wfd5Model::advanceTo(double seconds, const Inputs& inputs) {
    now_ = seconds;
    if (!std::exchange(inputs_, inputs).hasTtcClock) {
        lockedFrom_ = now_ + kLockSeconds;
    }
}

bool Wfd5Model::isLocked() const {
    return inputs_.hasTtcClock && !inputs_.cannotLock && now_ >= lockedFrom_;
}

std::uint32_t Wfd5Model::errors() const {
    return (isLocked() ? 0 : kNotLocked) | (gotTriggerTooSoon_ ? kTriggerTooSoon : 0) |
           (inputs_.latchesError ? kCorruptData : 0) | (storedBursts_ > settings_[kMemoryLimit] ? kNearlyFull : 0);
}

// A WFD5 never reports "busy".
std::uint32_t Wfd5Model::tts() const {
    namespace state = wire::amc13::tts;
    if ((errors() & ~kNearlyFull) != 0) {
        return state::kError;
    }
    return errors() != 0 ? state::kOverflowWarning : state::kReady;
}

ChannelChip* Wfd5Model::chipAt(std::uint32_t address) {
    const std::uint32_t offset = address - kPortBase;
    return offset % 2 == 0 && offset / 2 < kChannels ? &chips_.at(offset / 2) : nullptr;
}

bool Wfd5Model::timesOut(std::uint32_t address) {
    if (chipAt(address) == nullptr) {
        return false;
    }
    waitsForChannel_ = waitsForChannel_ || now_ < chipsLoadedFrom_;
    return waitsForChannel_;
}

std::optional<std::uint32_t> Wfd5Model::read(std::uint32_t address) {
    if (address - kSettingsBase < settings_.size()) {
        return settings_.at(address - kSettingsBase);
    }
    if (ChannelChip* chip = chipAt(address)) {
        return chip->nextReply();
    }
    if (address - offset_dac::kBase <= StrobedChip::kStrobe) {
        return dacs_.read(address - offset_dac::kBase);
    }
    if (address - synthesizer::kBase <= StrobedChip::kStrobe) {
        return synthesizer_.read(address - synthesizer::kBase);
    }
    return readStatus(address - kStatusBase);
}

std::optional<std::uint32_t> Wfd5Model::readStatus(std::uint32_t index) const {
    constexpr std::uint32_t kTypeAndVersion = 0x01030101;
    const std::uint32_t control = settings_[kBoardControl];
    switch (index) {
        case 0x0:
            return kTypeAndVersion | (now_ >= chipsLoadedFrom_ ? 1U << 30 : 0) | (kAsync.of(control) << 29) |
                   (kCircularBuffer.of(control) << 28);
        case 0x1:
            return errors();
        case 0x3:
            return (isLocked() ? 0b011U : 0) | (inputs_.hasTtcClock ? 0 : 0b100U);
        case 0x5:
            return (tts() << 7) | (inputs_.hasTtcClock ? 1U : 0);
        case 0x8:
            return kEnables.of(control) | (static_cast<std::uint32_t>(lastType_) << 5) |
                   (kLittleEndian.of(control) << 15);
        case 0xB:
            return Field{23, 0}.of(nextTrigger_);
        case 0xC:
            return Field{31, 0}.of(lastClock_);
        case 0xD:
            return Field{43, 32}.of(lastClock_);
        case 0x14:
            return overflows_;
        default:
            return index < kStatusCount ? std::optional(0U) : std::nullopt;
    }
}

bool Wfd5Model::write(std::uint32_t address, std::uint32_t value) {
    if (address == kSettingsBase) {
        writeControl(value);
    } else if (address - kSettingsBase < settings_.size()) {
        settings_.at(address - kSettingsBase) = value;
    } else if (ChannelChip* chip = chipAt(address)) {
        chip->take(value);
    } else if (address - offset_dac::kBase <= StrobedChip::kStrobe) {
        dacs_.write(address - offset_dac::kBase, value);
    } else if (address - synthesizer::kBase <= StrobedChip::kStrobe) {
        lockedFrom_ = synthesizer_.write(address - synthesizer::kBase, value) ? now_ + kLockSeconds : lockedFrom_;
    } else {
        return false;
    }
    return true;
}

void Wfd5Model::writeControl(std::uint32_t value) {
    if (((std::exchange(settings_[kBoardControl], value) ^ value) & kModeBits) != 0) {
        loadChannelChips();
        chipsLoadedFrom_ = now_ + kLoadSeconds;
    }
    if (kResetBoard.isSet(value)) {
        reset();
    }
}

void Wfd5Model::reset() {
    const std::uint32_t mode = settings_[kBoardControl] & kModeBits;
    settings_ = kResetValues;
    settings_[kBoardControl] |= mode;
    ++resets_;
    answersFrom_ = now_ + kEthernetSeconds;
    dacs_.reset();
    lockedFrom_ = synthesizer_.reset() ? now_ + kLockSeconds : lockedFrom_;
    waitsForChannel_ = false;
    for (ChannelChip& chip : chips_) {
        chip.dropQueues();
    }
    // The trigger logic runs on the TTC clock, so without that clock it misses the reset.
    if (inputs_.hasTtcClock) {
        nextTrigger_ = firstTrigger_;
        clockZero_ = now_;
        zeroTick_.reset();
        lastClock_ = recordsUntilTick_ = storedBursts_ = 0;
        overflows_ = 0;
        gotTriggerTooSoon_ = false;
        lastType_ = TriggerType::Muon;
    }
}

void Wfd5Model::resetTimeStamp(std::uint64_t tick) {
    zeroTick_ = tick;
    recordsUntilTick_ = 0;
}

bool Wfd5Model::isAsync() const {
    return kAsync.isSet(settings_[kBoardControl]);
}

std::uint32_t Wfd5Model::readoutCapacity() const {
    const std::uint64_t fixed = plan(TriggerType::Readout, 0).words();
    const std::uint64_t each = plan(TriggerType::Readout, 1).words() - fixed;
    const bool takes = kAcceptPulses.isSet(settings_[kBoardControl]) && each > 0;
    return takes ? static_cast<std::uint32_t>((kMaxWords - fixed) / each) : 0;
}

BoardRecord Wfd5Model::plan(TriggerType type, std::uint32_t frontPanelWaveforms) const {
    const std::uint32_t control = settings_[kBoardControl];
    const bool readout = type == TriggerType::Readout;
    const bool typeEnabled = (kTypes.of(control) >> (static_cast<unsigned>(type) - 1) & 1U) != 0;
    BoardRecord record{.present = true,
                       .empty = readout ? !isAsync() : isAsync() || !typeEnabled,
                       .littleEndian = kLittleEndian.isSet(control),
                       .serial = serial_,
                       .enabled = kEnables.of(control)};
    for (unsigned c = 0; c < kChannels; ++c) {
        record.channels.at(c) = chips_.at(c).acquisition(type, kCircularBuffer.isSet(control));
        record.channels.at(c).waveforms += frontPanelWaveforms;
        // A channel's offset follows the difference between its two DAC outputs.
        const auto [plain, complement] = offset_dac::outputsFor(c, 0);
        record.dacSteps.at(c) = static_cast<std::uint16_t>(
            (offset_dac::kPowerUpCode - offset_dac::kCode.of(dacs_.inChip().at(plain.offset)) +
             offset_dac::kCode.of(dacs_.inChip().at(complement.offset))) /
            2);
        record.dividers.at(c) =
            std::clamp(synthesizer::kDivider.of(synthesizer_.inChip().at(synthesizer::kAdcWords.at(c))),
                       synthesizer::kFullRateDivider, BoardRecord::kLargestDivider);
    }
    // What the hardware does when its length field overflows is not known.
    record.empty = record.empty || record.words() > kMaxWords;
    return record;
}

std::optional<BoardRecord> Wfd5Model::record(const Trigger& trigger) {
    if (gotTriggerTooSoon_) {
        return std::nullopt;
    }
    BoardRecord record = plan(trigger.type, static_cast<std::uint32_t>(trigger.pulseClocks.size()));
    record.numberShift = nextTrigger_++ - trigger.number;
    lastType_ = trigger.type;
    lastClock_ = zeroTick_ ? trigger.clock - *zeroTick_
                           : static_cast<std::uint64_t>(std::llround((now_ - clockZero_) * 1e9 / kClockTickNs));
    record.clockShift = lastClock_ - trigger.clock;
    gotTriggerTooSoon_ = trigger.clock < recordsUntilTick_;
    if (gotTriggerTooSoon_ || waitsForChannel_ || now_ < chipsLoadedFrom_) {
        return std::nullopt;
    }
    const double lengthNs = trigger.type == TriggerType::Readout ? 0 : record.lengthNs();
    recordsUntilTick_ = trigger.clock + static_cast<std::uint64_t>(std::ceil(lengthNs / kClockTickNs));
    storedBursts_ += burstsOf(record);
    return record;
}

void Wfd5Model::release(const BoardRecord& record) {
    storedBursts_ -= std::min(storedBursts_, burstsOf(record));
}

}  // namespace beambench::emulator
