#include "db/channel_map_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "db/table.hpp"
#include "drivers/wire/amc13.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::db {

wire::ChannelMap readChannelMap(const std::filesystem::path& path) {
    constexpr int kFarthest = 1000;
    const Table table(path, {"slot", "channel", "x", "y"}, {"sensor"});
    wire::ChannelMap map;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const wire::Cable cable{static_cast<unsigned>(table.integer(row, 0, 1, wire::amc13::kSlots)),
                                static_cast<unsigned>(table.integer(row, 1, 0, wire::wfd5::kChannels - 1)),
                                table.integer(row, 2, -kFarthest, kFarthest),
                                table.integer(row, 3, -kFarthest, kFarthest), table.text(row, 4)};
        for (const wire::Cable& other : map) {
            if (other.slot == cable.slot && other.channel == cable.channel) {
                table.fail(row, fmt::format("slot {}, channel {} is listed twice", cable.slot, cable.channel));
            }
            if (!cable.sensor.empty() && sameName(other.sensor, cable.sensor)) {
                table.fail(row, fmt::format("sensor {} is listed twice", cable.sensor));
            }
            if (other.x == cable.x && other.y == cable.y) {
                table.fail(row, fmt::format("two channels are at x = {}, y = {}", cable.x, cable.y));
            }
        }
        map.push_back(cable);
    }
    if (map.empty()) {
        throw InputError(path.string() + ": lists no channel");
    }
    std::ranges::sort(map, {}, [](const wire::Cable& cable) { return std::pair{cable.y, cable.x}; });
    return map;
}

}  // namespace beambench::db
