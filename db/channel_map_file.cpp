#include "db/channel_map_file.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "db/table.hpp"
#include "drivers/wire/amc13.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::db {
namespace {

/// The columns of a channel map, in the order in which they are asked of the table.
enum MapColumn : std::uint8_t { InputColumn, XColumn, YColumn, SlotColumn, SensorColumn, LabelColumn };

wire::Cable cableIn(const Table& table, std::size_t row) {
    constexpr int kFarthest = 1000;
    const bool hasSlots = table.has(SlotColumn);
    const auto inputs = static_cast<int>(hasSlots ? wire::wfd5::kChannels : calo::kMaxChannels);
    return {hasSlots ? static_cast<unsigned>(table.integer(row, SlotColumn, 1, wire::amc13::kSlots)) : 0U,
            static_cast<unsigned>(table.integer(row, InputColumn, 0, inputs - 1)),
            table.integer(row, XColumn, -kFarthest, kFarthest), table.integer(row, YColumn, -kFarthest, kFarthest),
            table.text(row, SensorColumn)};
}

}  // namespace

LabelledChannelMap readLabelledChannelMap(const std::filesystem::path& path) {
    const Table table(path, {"channel", "x", "y"}, {"slot", "sensor", "label"});
    std::set<std::pair<unsigned, unsigned>> inputs;
    std::set<std::pair<int, int>> places;
    std::set<std::string, NameOrder> sensors;
    std::set<std::string, NameOrder> labels;
    std::map<std::pair<int, int>, std::pair<wire::Cable, std::string>> sorted;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const wire::Cable cable = cableIn(table, row);
        const std::string label = table.text(row, LabelColumn);
        if (!inputs.emplace(cable.slot, cable.channel).second) {
            const std::string slot = cable.slot != 0 ? fmt::format("slot {}, ", cable.slot) : "";
            table.fail(row, fmt::format("{}channel {} is listed twice", slot, cable.channel));
        }
        if (!cable.sensor.empty() && !sensors.insert(cable.sensor).second) {
            table.fail(row, fmt::format("sensor {} is listed twice", cable.sensor));
        }
        if (!places.emplace(cable.x, cable.y).second) {
            table.fail(row, fmt::format("two channels are at x = {}, y = {}", cable.x, cable.y));
        }
        if (label.size() > kMaxLabelBytes) {
            table.fail(row, fmt::format("the label is longer than the limit of {} bytes", kMaxLabelBytes));
        }
        if (!label.empty() && !labels.insert(label).second) {
            table.fail(row, fmt::format("the label {} is listed twice", label));
        }
        sorted[cable.slot != 0 ? std::pair{cable.y, cable.x} : std::pair{static_cast<int>(cable.channel), 0}] = {
            cable, label};
    }
    if (sorted.empty()) {
        throw InputError(path.string() + ": lists no channel");
    }
    LabelledChannelMap result;
    for (const auto& [order, channel] : sorted) {
        result.map.push_back(channel.first);
        result.labels.push_back(channel.second);
    }
    return result;
}

wire::ChannelMap readChannelMap(const std::filesystem::path& path) {
    return readLabelledChannelMap(path).map;
}

}  // namespace beambench::db
