#pragma once

// The payload of an FC7 board that reads a straw tracker's time-to-digital converters (TDCs):
//     3 header words; a word for each hit; 1 trailer word
// The first two words and the trailer are g-2's, and are laid out as a WFD5's. So are the counts and times below.
// g-2's layout of a hit is not public: the mark in the third word and the hits' words are our own.

#include <cstdint>

#include "drivers/wire/words.hpp"

namespace beambench::wire::fc7 {

inline constexpr unsigned kLogicBoards = 16;
/// A logic board has four TDCs of 16 channels.
inline constexpr unsigned kStrawsOnLogicBoard = 64;
inline constexpr unsigned kStraws = kLogicBoards * kStrawsOnLogicBoard;
inline constexpr double kStepNs = 0.625;
/// The TDCs' window opens this long after the trigger, and stays open for kWindowNs.
inline constexpr double kWindowDelayNs = 131'840;
inline constexpr double kWindowNs = 900'000;

// From here on, all is our own.

inline constexpr unsigned kStrawsInLayer = 32;
/// The most hits that a payload may hold for each of its logic boards.
inline constexpr std::uint32_t kMostHitsOnLogicBoard = 1U << 14;

namespace board3 {
inline constexpr Field kMark{63, 32};
inline constexpr Word kOurMark = 0x42425431;  ///< "BBT1"
inline constexpr Field kLogicBoards{31, 24};
inline constexpr Field kFirmware{23, 0};
}  // namespace board3

namespace hit {
inline constexpr Field kKind{63, 62};
inline constexpr Word kOfStraw = 1;
inline constexpr Word kOfStartCounter = 2;  ///< the scintillator that gives each particle's time
inline constexpr Field kStraw{61, 52};      ///< 4 bits for the logic board, 2 for its TDC, and 4 for the channel
inline constexpr Field kHasWidth{51, 51};   ///< the trailing edge was seen too
inline constexpr Field kWidth{47, 32};
inline constexpr Field kTime{31, 0};  ///< of the leading edge, in steps from the opening of the window
}  // namespace hit

}  // namespace beambench::wire::fc7
