#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "drivers/wire/wfd5.hpp"

namespace beambench::emulator {

/// One of a WFD5's five channel chips: its registers, and the queues of commands and replies that lead to them.
class ChannelChip {
public:
    /// The chip as it is once its firmware has been loaded.
    explicit ChannelChip(std::uint32_t channel = 0);

    void take(std::uint32_t word);
    [[nodiscard]] std::optional<std::uint32_t> nextReply();
    void dropQueues();

    /// In circular-buffer mode the length of every waveform is that of front-panel mode.
    [[nodiscard]] wire::wfd5::Acquisition acquisition(wire::wfd5::TriggerType type, bool circularBuffer) const;

private:
    std::array<std::uint32_t, wire::wfd5::channel_register::kCount> registers_{};
    std::vector<std::uint32_t> command_;
    std::deque<std::uint32_t> replies_;
};

}  // namespace beambench::emulator
