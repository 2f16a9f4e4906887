// The table `channels`, which comes from the run's header.

#include <algorithm>
#include <array>
#include <cmath>

#include "db/export/cells.hpp"
#include "db/export/tables.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {

std::span<const Column> channelColumns() {
    using enum Column::Type;
    static constexpr auto kColumns = std::to_array<Column>({{"crate"},
                                                            {"channel"},
                                                            {"label", "", Text},
                                                            {"slot"},
                                                            {"board_channel"},
                                                            {"x", "crystals"},
                                                            {"y", "crystals"},
                                                            {"step", "", Double},
                                                            {"zero", "", Double},
                                                            {"unit", "", Text},
                                                            {"sample_ns", "ns", Double},
                                                            {"first_sample_ns", "ns", Double}});
    return kColumns;
}

void writeChannels(const CrateEntry& crate, const TakeRow& row) {
    for (std::size_t c = 0; c < crate.map.size(); ++c) {
        const wire::Cable& cable = crate.map[c];
        const ChannelDescription& own = crate.channels.at(c);
        const std::string unit = own.scaleWithin({}).unitName();
        row({whole(crate.number), whole(c), own.label, whole(cable.slot), whole(cable.channel), whole(cable.x),
             whole(cable.y), own.step, own.zero, unit, own.sampleNs.value_or(NAN), own.firstSampleNs});
    }
}

std::vector<CrateEntry> cratesOf(const RunHeader& header) {
    std::vector<CrateEntry> crates;
    for (const CrateEntry& listed : header.crates) {
        crates.push_back(header.crate(listed.number));
    }
    if (crates.empty()) {
        const auto number = std::ranges::find(header.settings, "crate.number", &SettingList::value_type::first);
        crates.push_back(header.crate(
            number != header.settings.end() ? wire::parseNumber<std::uint32_t>(number->second).value_or(1) : 1));
    }
    return crates;
}

}  // namespace beambench::db
