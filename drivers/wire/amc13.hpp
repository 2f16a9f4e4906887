#pragma once

// The AMC13's event on TCP:
//     event header; for each block: block header, a header for each board, a piece of each board, block trailer;
//     event trailer

#include <cstdint>

#include "drivers/wire/words.hpp"

namespace beambench::wire::amc13 {

inline constexpr unsigned kSlots = 12;
inline constexpr unsigned kTriggerBits = 24;
inline constexpr std::uint16_t kDataPort = 4660;
inline constexpr std::uint32_t kPieceWords = 4096;
inline constexpr std::uint32_t kLongestPiece = 5118;
inline constexpr std::uint32_t kMaxBlocks = 256;

/// The length of a board's next piece in words, given the words that the board has left to send.
constexpr std::uint32_t pieceWords(std::uint32_t left) {
    return left > kLongestPiece ? kPieceWords : left;
}

/// The states of the trigger throttling system (TTS), by which a board or a crate says whether it can take a
/// trigger.
namespace tts {
inline constexpr std::uint32_t kOverflowWarning = 1;
inline constexpr std::uint32_t kSyncLost = 2;
inline constexpr std::uint32_t kBusy = 4;
inline constexpr std::uint32_t kReady = 8;
inline constexpr std::uint32_t kError = 12;
}  // namespace tts

inline constexpr Field kMarker{63, 60};

namespace header {
inline constexpr Word kMark = 5;
inline constexpr Field kEventType{59, 56};
inline constexpr Field kTrigger{55, 32};
inline constexpr Field kCrossing{31, 20};
inline constexpr Field kSource{19, 8};
inline constexpr Word kLowByte = 0x08;
}  // namespace header

namespace block {
inline constexpr Field kMarker{63, 56};
inline constexpr Word kMark = 0x10;
inline constexpr Field kBoards{55, 52};
inline constexpr Field kOrbit{35, 4};
inline constexpr Field kZero{3, 0};
}  // namespace block

namespace piece {
inline constexpr Field kMore{61, 61};
inline constexpr Field kLater{60, 60};
inline constexpr Field kStatus{59, 56};  ///< enabled, present, valid, CRC good
inline constexpr Field kSize{55, 32};    ///< in a board's first piece, the board's total size
inline constexpr Field kBlock{27, 20};
inline constexpr Field kSlot{19, 16};
inline constexpr Field kBoardId{15, 0};
}  // namespace piece

namespace block_trailer {
inline constexpr Field kCrc{63, 32};
inline constexpr Field kBlock{27, 20};
inline constexpr Field kTrigger{19, 12};
inline constexpr Field kCrossing{11, 0};
}  // namespace block_trailer

inline constexpr std::uint32_t kCrossingsPerOrbit = 3564;

namespace trailer {
inline constexpr Word kMark = 0xA;
inline constexpr Field kWords{55, 32};
inline constexpr Field kCrc{31, 16};
}  // namespace trailer

}  // namespace beambench::wire::amc13
