#include "boards/utca/channel_chip.hpp"

#include <algorithm>

namespace beambench::emulator {

ChannelChip::ChannelChip(std::uint32_t channel) {
    using namespace wire::wfd5::channel_register;
    registers_[kFillNumber] = 1;
    registers_[kTag] = channel;
    for (const auto& [group, shape] : {std::pair{kMuon, wire::wfd5::Acquisition{70000, 1, 1}},
                                       {kLaser, {100, 4, 200}},
                                       {kPedestal, {100, 1, 1}}}) {
        registers_.at(group.bursts) = shape.bursts;
        registers_.at(group.waveforms) = shape.waveforms;
        registers_.at(group.gap) = shape.gap;
    }
    registers_[kAsyncBursts] = 10;
    registers_[kAsyncPretrigger] = 2;
}

void ChannelChip::take(std::uint32_t word) {
    using namespace wire::wfd5::channel_register;
    constexpr std::size_t kMaxReplies = 512;
    command_.push_back(word);
    const std::uint32_t code = command_.front();
    const bool known = code == kRead || code == kWrite;
    if (known && command_.size() < (code == kRead ? 2 : 3)) {
        return;
    }
    if (!known || command_[1] >= kCount) {
        replies_.push_back(~code);
    } else if (code == kRead) {
        replies_.insert(replies_.end(), {code, registers_.at(command_[1])});
    } else {
        registers_.at(command_[1]) = command_[2];
        replies_.push_back(code);
    }
    replies_.resize(std::min(replies_.size(), kMaxReplies));
    command_.clear();
}

std::optional<std::uint32_t> ChannelChip::nextReply() {
    if (replies_.empty()) {
        return std::nullopt;
    }
    const std::uint32_t word = replies_.front();
    replies_.pop_front();
    return word;
}

void ChannelChip::dropQueues() {
    command_.clear();
    replies_.clear();
}

/// A register keeps only as many bits as its header field has.
wire::wfd5::Acquisition ChannelChip::acquisition(wire::wfd5::TriggerType type, bool circularBuffer) const {
    using namespace wire::wfd5;
    using namespace channel_register;
    const auto fitted = [&](wire::Field field, std::uint32_t address) {
        return field.of(field(registers_.at(address)));
    };
    if (type == TriggerType::Readout) {
        return {fitted(channel2::kAsyncBursts, kAsyncBursts), 0,
                fitted(channel1::kAsyncPretrigger, kAsyncPretrigger)};
    }
    if (circularBuffer) {
        return {fitted(channel2::kAsyncBursts, kAsyncBursts)};
    }
    const Group group = std::array{kMuon, kLaser, kPedestal}.at(static_cast<std::size_t>(type) - 1);
    return {fitted(channel2::kBursts, group.bursts), fitted(channel1::kWaveforms, group.waveforms),
            fitted(channel1::kGap, group.gap)};
}

}  // namespace beambench::emulator
