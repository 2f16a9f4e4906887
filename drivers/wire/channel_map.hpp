#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace beambench::wire {

/// Which digitizer input a crystal is cabled to, and where the crystal is.
struct Cable {
    unsigned slot = 0;     ///< the board's slot, 1 to 12; 0 for a digitizer that is no crate
    unsigned channel = 0;  ///< the input of that board, from 0
    int x = 0;             ///< the crystal's column, numbered from 1
    int y = 0;
    std::string sensor;  ///< the sensor's name, if the map gives one

    bool operator==(const Cable&) const = default;
};

/// The cables in the order of the crystals, row by row. A cable's index is its channel number in all results.
using ChannelMap = std::vector<Cable>;

inline constexpr std::size_t kCalorimeterChannels = 54;

/// For 54 channels, g-2's cabling of 9 x 6 crystals. For any other count, rows of nine, cabled in slot order.
[[nodiscard]] ChannelMap standardMap(std::size_t channels);

/// The same places, for a digitizer that is no crate.
[[nodiscard]] ChannelMap mapWithoutSlots(std::size_t channels);
/// A tracker's straws. Each station has an FC7, from slot 1 on. x is the straw in its layer, and y is the layer.
[[nodiscard]] ChannelMap strawMap(unsigned stations, unsigned logicBoards);

/// A bit for each channel of the WFD5 in `slot` that the map uses.
[[nodiscard]] std::uint32_t channelsInSlot(const ChannelMap& map, unsigned slot);

}  // namespace beambench::wire
