#pragma once

// One trigger of one crate, unpacked: the boards' payloads joined in slot order, and an index into them.

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "drivers/wire/amc13.hpp"
#include "drivers/wire/crc.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::wire {

/// What was wrong with an event. The values are stored in run files.
namespace damage {
inline constexpr std::uint32_t kBoardCrc = 1U << 0;
inline constexpr std::uint32_t kMissingChannels = 1U << 1;
inline constexpr std::uint32_t kBoardLayout = 1U << 2;
inline constexpr std::uint32_t kTriggerMismatch = 1U << 3;
inline constexpr std::uint32_t kChannelChecksum = 1U << 4;
inline constexpr std::uint32_t kCutShort = 1U << 5;
inline constexpr std::uint32_t kBlockCrc = 1U << 6;
inline constexpr std::uint32_t kEventTrailer = 1U << 7;
inline constexpr std::uint32_t kOutOfOrder = 1U << 8;
// The event builder sets these.
inline constexpr std::uint32_t kIncomplete = 1U << 9;
inline constexpr std::uint32_t kClockMismatch = 1U << 10;
inline constexpr std::uint32_t kLate = 1U << 11;

/// The flags as text, such as "board_crc+block_crc". It is empty if none is set.
[[nodiscard]] std::string describe(std::uint32_t flags);
}  // namespace damage

struct ChannelIndex {
    std::uint32_t offset = 0;  ///< where the channel's header is in the event's payload
    std::uint32_t waveforms = 0;
    std::uint32_t samples = 0;  ///< the samples in each waveform
    bool enabled = false;
    bool badChecksum = false;

    /// Where a waveform's two header words are; its samples follow them. The index `waveforms` gives the place of
    /// the checksum.
    [[nodiscard]] std::size_t waveformOffset(std::size_t waveform) const {
        return offset + (2 * kWordBytes) + (waveform * ((2 * kWordBytes) + (samples * sizeof(std::int16_t))));
    }
};

struct BoardIndex {
    std::uint32_t offset = 0;
    std::uint32_t bytes = 0;  ///< 0 for a board that is not in the event
    /// Whether it is a WFD5 or a tracker's FC7 that passed its CRC, and whose sizes add up. If not, none of the
    /// members below is set.
    bool sound = false;
    bool littleEndian = true;
    wfd5::TriggerType type = wfd5::TriggerType::Unknown;
    std::uint32_t serial = 0;
    std::uint32_t trigger = 0;
    std::uint64_t clock = 0;
    std::array<ChannelIndex, wfd5::kChannels> channels{};
    std::uint32_t logicBoards = 0;  ///< 0 for a WFD5
};

struct CrateEvent {
    std::uint32_t trigger = 0;                            ///< 24 bits
    wfd5::TriggerType type = wfd5::TriggerType::Unknown;  ///< Unknown if no board is sound
    std::uint64_t clock = 0;                              ///< 44 bits
    std::uint32_t damage = 0;
    std::uint64_t wireBytes = 0;
    std::span<std::byte> payload;
    std::span<const std::byte> framing;  ///< the event header, and each block's headers and trailer
    Word trailer = 0;
    std::array<BoardIndex, amc13::kSlots> boards{};

    [[nodiscard]] const BoardIndex& board(unsigned slot) const { return boards.at(slot - 1); }
    /// Returns null unless the channel's data can be trusted.
    [[nodiscard]] const ChannelIndex* channel(unsigned slot, unsigned channel) const;
    [[nodiscard]] std::span<const std::int16_t> samples(const ChannelIndex& channel, std::size_t waveform) const;
    /// The clock at which a front-panel waveform was triggered.
    [[nodiscard]] std::uint64_t asyncClock(const ChannelIndex& channel, std::size_t waveform) const;

    /// The words of a tracker's hits, as they were on the wire. Empty for any other board.
    [[nodiscard]] std::span<const std::byte> hitWords(const BoardIndex& index) const;

    /// Turns the samples of boards that send them big-endian into plain int16, and back on a second call.
    void swapBigEndianSamples() const;
};

/// Checks and indexes a board whose offset and size are set. `crc` covers all but its last word.
void indexBoard(CrateEvent& event, BoardIndex& board, const Crc32& crc);

/// Takes the event's type and clock from its sound boards, and rejects those that belong to another trigger.
void reconcileBoards(CrateEvent& event);

/// Indexes joined payloads that have lost their framing, as a raw bank holds them.
[[nodiscard]] CrateEvent indexPayloads(std::span<std::byte> payload);

}  // namespace beambench::wire
