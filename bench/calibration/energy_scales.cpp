#include "bench/calibration/energy_scales.hpp"

namespace beambench::bench {

std::set<std::int64_t> applyEnergyScales(db::Calibrations& calibrations, const db::Validity& validity,
                                         db::RunConstants& constants) {
    const db::ConstantsByPart scales = calibrations.inForce("energy_scale", validity);
    const db::ConstantsByPart offsets = calibrations.inForce("energy_offset", validity);
    std::set<std::int64_t> used;
    for (db::ChannelConstants& channel : constants.channels) {
        const auto scale = scales.find(channel.sensor);
        if (scale == scales.end()) {
            continue;
        }
        db::EnergyScale energy{.kevPerUnit = scale->second.value, .method = scale->second.method};
        used.insert(scale->second.set);
        // An offset that was measured in another way belongs to an earlier scale.
        if (const auto offset = offsets.find(channel.sensor);
            offset != offsets.end() && offset->second.method == energy.method) {
            energy.offsetKev = offset->second.value;
            used.insert(offset->second.set);
        }
        channel.energy = energy;
    }
    return used;
}

}  // namespace beambench::bench
