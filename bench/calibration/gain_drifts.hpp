#pragma once

// How far the channels' gains have moved since the start of a run, as the laser shows it.

#include <span>
#include <vector>

#include "beambench/calo.hpp"
#include "db/midas/banks.hpp"
#include "db/midas/table_bank.hpp"

namespace beambench::bench {

/// The table that a fill has if its gains were corrected. It has a row for each channel, in their order.
inline constexpr const char* kDriftTable = "gain_drifts";

[[nodiscard]] db::TableLayout driftLayout(std::size_t channels);
/// Each channel's factor in a stored table. Empty if the table is not one of drifts.
[[nodiscard]] std::vector<float> driftsIn(const db::StoredTable& table);
/// Each channel's factor in a stored fill. Empty if the fill's gains were not corrected.
[[nodiscard]] std::vector<float> driftsOf(const db::BankReader& banks);

/// The pulses with the heights that they would have had at the start of the run. `drifts` are each channel's
/// present gain over its first, or are empty. The result points into `pulses` or `room`.
[[nodiscard]] std::span<const calo::Pulse> withoutDrifts(std::span<const calo::Pulse> pulses,
                                                         std::span<const float> drifts,
                                                         std::vector<calo::Pulse>& room);

}  // namespace beambench::bench
