#pragma once

#include <array>
#include <cstdint>

namespace beambench::emulator {

/// A chip on a WFD5 that cannot be read back: the offset DACs, or the clock synthesizer. The board has a register
/// for each of the chip's command words, and sends them all when the strobe bit rises.
class StrobedChip {
public:
    static constexpr std::uint32_t kStrobe = 0x1A;
    using Words = std::array<std::uint32_t, kStrobe>;

    explicit StrobedChip(const Words& defaults) : defaults_(defaults), registers_(defaults), inChip_(defaults) {}

    [[nodiscard]] std::uint32_t read(std::uint32_t offset) const {
        return offset == kStrobe ? strobe_ : registers_.at(offset);
    }

    /// Returns whether the words were sent.
    bool write(std::uint32_t offset, std::uint32_t value) {
        const bool rises = offset == kStrobe && (value & ~strobe_ & 1U) != 0;
        (offset == kStrobe ? strobe_ : registers_.at(offset)) = value;
        inChip_ = rises ? registers_ : inChip_;
        return rises;
    }

    /// The board's reset restores the registers, and sends them if the strobe is still 1. Returns whether it did.
    bool reset() {
        const bool sends = (strobe_ & 1U) != 0;
        registers_ = defaults_;
        inChip_ = sends ? registers_ : inChip_;
        return sends;
    }

    [[nodiscard]] const Words& inChip() const { return inChip_; }

private:
    Words defaults_;
    Words registers_;
    Words inChip_;
    std::uint32_t strobe_ = 1;
};

}  // namespace beambench::emulator
