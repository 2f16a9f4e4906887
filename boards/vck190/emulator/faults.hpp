#pragma once

#include <cstdint>
#include <string_view>

namespace beambench::vck190 {

struct Fault {
    enum class Kind : std::uint8_t {
        StuckTile,  ///< the tile stops for good, as after a deadlock
        HungTile,   ///< the core is disabled at its first point, and goes on when the graph is started again
        LosePoint,
        LoseResult,
        CorruptPoint,
        CorruptResult,
        LateResult,  ///< the result comes only after its receiver has given up
        Reorder,
    };

    Kind kind = Kind::Reorder;
    std::uint64_t where = 0;  ///< a tile's column, or a point's number among all that the emulator has been sent
    unsigned detail = 0;      ///< the tile's row, or the word of the packet, where 0 is the header

    /// Reads a text such as "stuck_tile@12:3". Throws InputError.
    static Fault parse(std::string_view text);
};

}  // namespace beambench::vck190
