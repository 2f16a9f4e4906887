#include "boards/utca/wfd5_model.hpp"

#include <algorithm>

namespace beambench::emulator {
namespace {

using namespace wire::wfd5;
using wire::Field;

constexpr std::uint32_t kSettingsBase = 0x80;
constexpr std::uint32_t kStatusBase = 0x100;
constexpr std::uint32_t kStatusCount = 0x20;
constexpr std::uint32_t kPortBase = 0x4000;
constexpr std::size_t kMaxReplies = 512;

constexpr Field kResetBoard{0, 0};
constexpr Field kAsync{1, 1};
constexpr Field kEnables{9, 5};
constexpr Field kLittleEndian{10, 10};
constexpr Field kTypes{13, 11};
constexpr Field kAcceptPulses{17, 17};
constexpr std::array<std::uint32_t, 5> kResetValues{0x3FE0, 10, 10, kMemoryLimitBursts, 0};

std::uint64_t burstsOf(const BoardRecord& record) {
    std::uint64_t most = 0;
    for (unsigned c = 0; c < kChannels; ++c) {
        most = std::max(most, record.records(c) ? record.channels.at(c).storedBursts() : 0);
    }
    return most;
}

}  // namespace

Wfd5Model::Wfd5Model(std::uint32_t serial) : serial_(serial), settings_(kResetValues) {
    using namespace channel_register;
    for (std::uint32_t c = 0; c < kChannels; ++c) {
        auto& registers = chips_.at(c).registers;
        registers[kFillNumber] = 1;
        registers[kTag] = c;
        for (const auto& [group, shape] :
             {std::pair{kMuon, Acquisition{70000, 1, 1}}, {kLaser, {100, 4, 200}}, {kPedestal, {100, 1, 1}}}) {
            registers.at(group.bursts) = shape.bursts;
            registers.at(group.waveforms) = shape.waveforms;
            registers.at(group.gap) = shape.gap;
        }
        registers[kAsyncBursts] = 10;
        registers[kAsyncPretrigger] = 2;
        for (const offset_dac::Output& output : offset_dac::outputsFor(c, offset_dac::kPowerUpCode)) {
            dacWords_.at(output.offset) = output.word;
        }
    }
}

/// A channel's offset follows the difference between its two DAC outputs.
void Wfd5Model::writeDacWord(std::uint32_t offset, std::uint32_t value) {
    const bool rises = offset == offset_dac::kStrobe && (value & ~dacWords_.at(offset) & 1U) != 0;
    dacWords_.at(offset) = value;
    for (unsigned c = 0; c < kChannels && rises; ++c) {
        const auto [plain, complement] = offset_dac::outputsFor(c, 0);
        dacSteps_.at(c) = static_cast<std::uint16_t>((offset_dac::kPowerUpCode -
                                                      offset_dac::kCode.of(dacWords_.at(plain.offset)) +
                                                      offset_dac::kCode.of(dacWords_.at(complement.offset))) /
                                                     2);
    }
}

void Wfd5Model::ChannelChip::take(std::uint32_t word) {
    using namespace channel_register;
    command.push_back(word);
    const std::uint32_t code = command.front();
    const bool known = code == kRead || code == kWrite;
    if (known && command.size() < (code == kRead ? 2 : 3)) {
        return;
    }
    if (!known || command[1] >= kCount) {
        replies.push_back(~code);
    } else if (code == kRead) {
        replies.insert(replies.end(), {code, registers.at(command[1])});
    } else {
        registers.at(command[1]) = command[2];
        replies.push_back(code);
    }
    replies.resize(std::min(replies.size(), kMaxReplies));
    command.clear();
}

/// A register keeps only as many bits as its header field has.
Acquisition Wfd5Model::ChannelChip::acquisition(TriggerType type) const {
    using namespace channel_register;
    const auto fitted = [&](Field field, std::uint32_t address) { return field.of(field(registers.at(address))); };
    if (type == TriggerType::Readout) {
        return {fitted(channel2::kAsyncBursts, kAsyncBursts), 0,
                fitted(channel1::kAsyncPretrigger, kAsyncPretrigger)};
    }
    const Group group = std::array{kMuon, kLaser, kPedestal}.at(static_cast<std::size_t>(type) - 1);
    return {fitted(channel2::kBursts, group.bursts), fitted(channel1::kWaveforms, group.waveforms),
            fitted(channel1::kGap, group.gap)};
}

Wfd5Model::ChannelChip* Wfd5Model::chipAt(std::uint32_t address) {
    const std::uint32_t offset = address - kPortBase;
    return offset % 2 == 0 && offset / 2 < kChannels ? &chips_.at(offset / 2) : nullptr;
}

std::optional<std::uint32_t> Wfd5Model::read(std::uint32_t address, std::uint64_t nextTrigger) {
    if (address - kSettingsBase < settings_.size()) {
        return settings_.at(address - kSettingsBase);
    }
    if (ChannelChip* chip = chipAt(address); chip != nullptr && !chip->replies.empty()) {
        const std::uint32_t word = chip->replies.front();
        chip->replies.pop_front();
        return word;
    }
    if (address - offset_dac::kBase < dacWords_.size()) {
        return dacWords_.at(address - offset_dac::kBase);
    }
    const std::uint32_t control = settings_[kControl];
    switch (address) {
        // The status says: the channels are programmed, the board is a WFD5, and its firmware is 3.1.1.
        case kStatusBase:
            return 0x41030101U | (kAsync.of(control) << 29);
        case kStatusBase + 0x1:
            return isNearlyFull() ? 1U << 18 : 0;
        case kStatusBase + 0x5:
            return ((isNearlyFull() ? 1U : 8U) << 7) | 1U;
        case kStatusBase + 0x8:
            return kEnables.of(control) | (static_cast<std::uint32_t>(lastType_) << 5) |
                   (kLittleEndian.of(control) << 15);
        case kStatusBase + 0xB:
            return Field{23, 0}.of(nextTrigger);
        case kStatusBase + 0xC:
            return Field{31, 0}.of(lastClock_);
        case kStatusBase + 0xD:
            return Field{43, 32}.of(lastClock_);
        case kStatusBase + 0x14:
            return overflows_;
        default:
            return address - kStatusBase < kStatusCount ? std::optional(0U) : std::nullopt;
    }
}

bool Wfd5Model::write(std::uint32_t address, std::uint32_t value) {
    if (address == kSettingsBase && kResetBoard.isSet(value)) {
        settings_ = kResetValues;
        overflows_ = 0;
        lastType_ = TriggerType::Muon;
        for (ChannelChip& chip : chips_) {
            chip.command.clear();
            chip.replies.clear();
        }
    } else if (address - kSettingsBase < settings_.size()) {
        settings_.at(address - kSettingsBase) = value;
    } else if (ChannelChip* chip = chipAt(address)) {
        chip->take(value);
    } else if (address - offset_dac::kBase < dacWords_.size()) {
        writeDacWord(address - offset_dac::kBase, value);
    } else {
        return false;
    }
    return true;
}

bool Wfd5Model::isAsync() const {
    return kAsync.isSet(settings_[kControl]);
}

std::uint32_t Wfd5Model::readoutCapacity() const {
    const std::uint64_t fixed = plan(TriggerType::Readout, 0).words();
    const std::uint64_t each = plan(TriggerType::Readout, 1).words() - fixed;
    const bool takes = kAcceptPulses.isSet(settings_[kControl]) && each > 0;
    return takes ? static_cast<std::uint32_t>((kMaxWords - fixed) / each) : 0;
}

BoardRecord Wfd5Model::plan(TriggerType type, std::uint32_t frontPanelWaveforms) const {
    const std::uint32_t control = settings_[kControl];
    const bool readout = type == TriggerType::Readout;
    const bool typeEnabled = (kTypes.of(control) >> (static_cast<unsigned>(type) - 1) & 1U) != 0;
    BoardRecord record{.present = true,
                       .empty = readout ? !isAsync() : isAsync() || !typeEnabled,
                       .littleEndian = kLittleEndian.isSet(control),
                       .serial = serial_,
                       .enabled = kEnables.of(control)};
    for (unsigned c = 0; c < kChannels; ++c) {
        record.channels.at(c) = chips_.at(c).acquisition(type);
        record.channels.at(c).waveforms += frontPanelWaveforms;
    }
    // What the hardware does when its length field overflows is not known.
    record.empty = record.empty || record.words() > kMaxWords;
    return record;
}

BoardRecord Wfd5Model::record(TriggerType type, std::uint64_t clock, std::uint32_t frontPanelWaveforms) {
    const BoardRecord record = plan(type, frontPanelWaveforms);
    storedBursts_ += burstsOf(record);
    lastType_ = type;
    lastClock_ = clock;
    return record;
}

void Wfd5Model::release(const BoardRecord& record) {
    storedBursts_ -= burstsOf(record);
}

}  // namespace beambench::emulator
