#include "bench/calibration/gain_drifts.hpp"

namespace beambench::bench {

db::TableLayout driftLayout(std::size_t channels) {
    return {kDriftTable,
            {{"channel", db::ColumnType::UInt16}, {"factor", db::ColumnType::Float}},
            static_cast<std::uint32_t>(channels)};
}

std::vector<float> driftsIn(const db::StoredTable& table) {
    std::vector<float> drifts;
    if (table.columns == driftLayout(1).columns()) {
        for (std::size_t row = 0; row < table.rows; ++row) {
            drifts.push_back(std::get<float>(table.at(row, 1)));
        }
    }
    return drifts;
}

std::vector<float> driftsOf(const db::BankReader& banks) {
    db::TableFollower follower(kDriftTable);
    const db::StoredTable* table = banks.table(follower);
    return table != nullptr ? driftsIn(*table) : std::vector<float>();
}

std::span<const calo::Pulse> withoutDrifts(std::span<const calo::Pulse> pulses, std::span<const float> drifts,
                                           std::vector<calo::Pulse>& room) {
    if (drifts.empty()) {
        return pulses;
    }
    room.assign(pulses.begin(), pulses.end());
    for (calo::Pulse& pulse : room) {
        if (pulse.channel < drifts.size() && drifts[pulse.channel] > 0) {
            pulse.height /= drifts[pulse.channel];
        }
    }
    return room;
}

}  // namespace beambench::bench
