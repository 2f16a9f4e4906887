#include "drivers/wire/channel_map.hpp"

#include "drivers/wire/fc7.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::wire {

ChannelMap standardMap(std::size_t channels) {
    constexpr unsigned kColumns = 9;
    ChannelMap map;
    for (unsigned index = 0; index < channels; ++index) {
        const unsigned x = (index % kColumns) + 1;
        const unsigned y = (index / kColumns) + 1;
        Cable cable{(index / wfd5::kChannels) + 1, index % wfd5::kChannels, static_cast<int>(x),
                    static_cast<int>(y)};
        if (channels == kCalorimeterChannels) {
            // Nine boards take a column each of the first five rows; two more share the sixth.
            const bool left = x < 5;
            const unsigned topSlot = left ? 11 : 10;
            const unsigned topChannel = left ? x - 1 : x - 5;
            cable.slot = y < 6 ? 10 - x : topSlot;
            cable.channel = y < 6 ? y - 1 : topChannel;
        }
        map.push_back(cable);
    }
    return map;
}

ChannelMap mapWithoutSlots(std::size_t channels) {
    ChannelMap map = standardMap(channels);
    for (Cable& cable : map) {
        cable.slot = cable.channel = 0;
    }
    return map;
}

ChannelMap strawMap(unsigned stations, unsigned logicBoards) {
    const unsigned inStation = logicBoards * fc7::kStrawsOnLogicBoard;
    ChannelMap map;
    for (unsigned index = 0; index < stations * inStation; ++index) {
        map.push_back({(index / inStation) + 1, index % inStation,
                       static_cast<int>(index % fc7::kStrawsInLayer) + 1,
                       static_cast<int>(index / fc7::kStrawsInLayer) + 1});
    }
    return map;
}

std::uint32_t channelsInSlot(const ChannelMap& map, unsigned slot) {
    std::uint32_t bits = 0;
    for (const Cable& cable : map) {
        bits |= cable.slot == slot ? 1U << cable.channel : 0;
    }
    return bits;
}

}  // namespace beambench::wire
