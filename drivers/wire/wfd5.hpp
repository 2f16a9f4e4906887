#pragma once

// A WFD5's payload:
//     3 header words; for each enabled channel: 2 header words, then for each waveform 2 header words and its
//     samples, then 2 checksum words and a trailer word; 1 trailer word
// Circular-buffer mode has the sizes where sync mode has them in a channel's header, but not in a waveform's, so
// readers go by the channel's.

#include <array>
#include <cstdint>

#include "drivers/wire/words.hpp"

namespace beambench::wire::wfd5 {

inline constexpr unsigned kChannels = 5;
inline constexpr std::uint32_t kBurstSamples = 8;
inline constexpr std::uint32_t kSamplesPerWord = 4;
inline constexpr std::uint32_t kBoardWords = 4;
inline constexpr std::uint32_t kChannelWords = 5;
inline constexpr std::uint32_t kWaveformWords = 2;
inline constexpr std::uint32_t kMaxWords = (1U << 20) - 1;
inline constexpr unsigned kClockBits = 44;
inline constexpr std::int64_t kClockTickNs = 25;
/// The sample period that the bench sets each board's synthesizer to.
inline constexpr double kSampleNs = 1.25;
inline constexpr std::int16_t kAdcMin = -2048;
inline constexpr std::int16_t kAdcMax = 2047;
/// A board asks for no more triggers once a channel has stored more bursts than a limit. This is the limit after a
/// reset.
inline constexpr std::uint32_t kMemoryLimitBursts = 0x733334;

enum class TriggerType : std::uint8_t { Unknown = 0, Muon = 1, Laser = 2, Pedestal = 3, Readout = 4 };

inline constexpr unsigned kAdcBits = 12;

/// What a channel records for one type of trigger.
struct Acquisition {
    std::uint32_t bursts = 0;
    std::uint32_t waveforms = 1;
    /// The time between waveforms, in units of 2.5 ns; in async mode, the sample pairs before the trigger.
    std::uint32_t gap = 1;

    [[nodiscard]] constexpr std::uint64_t words() const {
        return kChannelWords + (waveforms * (kWaveformWords + (std::uint64_t{2} * bursts)));
    }
    /// The bursts that it takes up in the channel's memory, headers and checksum included.
    [[nodiscard]] constexpr std::uint64_t storedBursts() const { return (words() - 1) / 2; }
    /// How long a triggered board records, during which it must get no further trigger.
    [[nodiscard]] constexpr double lengthNs(double sampleNs = kSampleNs) const {
        const double gaps = waveforms > 1 ? waveforms - 1 : 0;
        return sampleNs * ((static_cast<double>(waveforms) * bursts * kBurstSamples) + (2 * gaps * gap));
    }
    bool operator==(const Acquisition&) const = default;
};

/// A channel's registers, which are reached through a port of the board.
namespace channel_register {
inline constexpr std::uint32_t kRead = 2;
inline constexpr std::uint32_t kWrite = 3;
inline constexpr std::uint32_t kCount = 0x20;
inline constexpr std::uint32_t kFillNumber = 0;
inline constexpr std::uint32_t kTag = 1;
struct Group {
    std::uint32_t bursts, waveforms, gap;
};
inline constexpr Group kMuon{2, 0x0E, 0x13};
inline constexpr Group kLaser{3, 0x10, 0x0F};
inline constexpr Group kPedestal{4, 0x12, 0x11};
inline constexpr std::uint32_t kAsyncBursts = 0x14;
inline constexpr std::uint32_t kAsyncPretrigger = 0x15;
}  // namespace channel_register

/// Three AD5666 chips of four outputs set the channels' offsets. A channel has one output for its code, and the
/// next for the complement. A register holds the command word for an output; all are sent when the strobe bit
/// rises.
namespace offset_dac {
inline constexpr std::uint32_t kBase = 0x1600000;
inline constexpr std::uint32_t kStrobe = 0x1A;
inline constexpr std::uint16_t kPowerUpCode = 0xFFFF;
inline constexpr Field kCode{19, 4};

struct Output {
    std::uint32_t offset;  ///< the offset of the output's register
    std::uint32_t word;
};

constexpr std::array<Output, 2> outputsFor(unsigned channel, std::uint16_t code) {
    const auto output = [&](unsigned complement, std::uint32_t value) {
        const unsigned letter = (2 * (channel % 2)) + complement;
        return Output{9 + (3 * letter) + (channel / 2), 0x03000000 | (letter << 20) | (value << 4)};
    };
    return {output(0, code), output(1, 0xFFFFU - code)};
}
}  // namespace offset_dac

/// An LMK04906 chip makes the ADCs' clocks from the TTC clock. Like the offset DACs, it has a register for each of
/// its command words, and all are sent when the strobe bit rises.
namespace synthesizer {
inline constexpr std::uint32_t kBase = 0x1500000;
inline constexpr std::uint32_t kStrobe = 0x1A;
/// A channel samples at 2400 MHz over its divider.
inline constexpr Field kDivider{15, 5};
inline constexpr std::uint32_t kFullRateDivider = 3;
/// The board's lock register, when both loops of the chip are locked.
inline constexpr std::uint32_t kLocked = 0b011;
/// The words that hold the dividers of the five ADC clocks.
inline constexpr std::array<std::uint32_t, kChannels> kAdcWords{1, 2, 3, 5, 6};
}  // namespace synthesizer

namespace board1 {
inline constexpr Field kSlot{59, 56};
inline constexpr Field kTrigger{55, 32};
inline constexpr Field kClockHigh{31, 20};
inline constexpr Field kLength{19, 0};
}  // namespace board1

namespace board2 {
inline constexpr Field kEnabled{63, 59};
inline constexpr Field kLittleEndian{58, 58};
inline constexpr Field kEmpty{53, 53};
inline constexpr Field kType{52, 48};
inline constexpr Field kClockLow{47, 16};
inline constexpr Field kBoardType{15, 13};
inline constexpr Word kWfd5 = 1;
inline constexpr Word kFc7 = 2;  ///< the board of a timing system, or of a tracker
inline constexpr Field kAsync{12, 12};
inline constexpr Field kSerial{11, 0};
}  // namespace board2

namespace board_trailer {
inline constexpr Field kCrc{63, 32};
inline constexpr Field kTrigger{31, 24};
inline constexpr Field kLength{19, 0};
}  // namespace board_trailer

/// These bits are 01 in a channel's first header word and in a waveform's second. No sample starts with them.
inline constexpr Field kHeaderMarker{63, 62};

namespace channel1 {
inline constexpr Field kTag{57, 46};
inline constexpr Field kGap{45, 24};
inline constexpr Field kWaveforms{23, 12};
inline constexpr Field kAsyncWaveforms{38, 16};
inline constexpr Field kAsyncPretrigger{15, 0};
}  // namespace channel1

namespace channel2 {
inline constexpr Field kAsyncBursts{63, 50};
inline constexpr Field kBursts{49, 27};  ///< of a waveform; in async mode, of the whole channel
inline constexpr Field kType{26, 24};
inline constexpr Field kTrigger{23, 0};
}  // namespace channel2

namespace waveform1 {
inline constexpr Field kCount{63, 52};  ///< in async mode, the index's low bits
inline constexpr Field kType{24, 23};
inline constexpr Field kBursts{22, 0};
inline constexpr Field kAsyncType{27, 24};
inline constexpr Field kAsyncPretrigger{23, 14};
inline constexpr Field kAsyncBursts{13, 0};
}  // namespace waveform1

namespace waveform2 {
inline constexpr Field kTag{45, 34};
inline constexpr Field kGap{33, 12};
inline constexpr Field kIndex{11, 0};
inline constexpr Field kAsyncWidth{56, 55};
inline constexpr Field kAsyncClock{54, 11};
inline constexpr Field kAsyncIndexHigh{10, 0};
}  // namespace waveform2

namespace channel_trailer {
inline constexpr Field kVerdict{63, 32};
inline constexpr Word kBadChecksum = 0xBAADBAAD;
inline constexpr Field kTicks{31, 0};
}  // namespace channel_trailer

}  // namespace beambench::wire::wfd5
