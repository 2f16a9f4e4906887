#include "bench/digitizers/utca/offsets.hpp"

#include <fmt/core.h>

#include <set>

#include "db/utc.hpp"

namespace beambench::bench {

std::vector<std::int64_t> applyOffsets(utca::Crate& crate, const wire::ChannelMap& map,
                                       const Settings::Calib& calib, bool emulated, db::Database& database,
                                       const std::function<std::map<unsigned, std::uint32_t>()>& serials) {
    const auto inForce = db::Calibrations(database).inForce("offset_dac", {calib.tag, emulated, db::utcNow()});
    if (inForce.empty() || calib.use == CalibrationUse::None) {
        return {};
    }
    std::set<std::int64_t> sets;
    for (const auto& [slot, serial] : serials()) {
        std::map<unsigned, std::uint16_t> codes;
        for (const wire::Cable& cable : map) {
            if (const auto found = inForce.find(inputName(serial, cable.channel));
                cable.slot == slot && found != inForce.end()) {
                codes[cable.channel] = static_cast<std::uint16_t>(found->second.value);
                sets.insert(found->second.set);
            }
        }
        if (!codes.empty()) {
            crate.setOffsets(slot, codes);
        }
    }
    return {sets.begin(), sets.end()};
}

}  // namespace beambench::bench
