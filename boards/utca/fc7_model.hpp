#pragma once

// A tracker's FC7, with its logic boards and their TDCs.

#include "boards/detector/straw_tracker.hpp"
#include "drivers/wire/fc7.hpp"

namespace beambench::emulator {

/// The shape of a tracker that has so many FC7s, each with so many logic boards.
[[nodiscard]] StrawTracker::Shape trackerShape(unsigned stations, unsigned logicBoards);

/// The third word of each FC7's payload.
[[nodiscard]] wire::Word fc7Identity(const StrawTracker& tracker);

/// Replaces `words` with what the TDCs make of a station's hits.
void encodeHits(const StationHits& hits, std::vector<wire::Word>& words);

}  // namespace beambench::emulator
