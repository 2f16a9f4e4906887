#pragma once

#include "bench/procedures/procedure.hpp"

namespace beambench::bench {

/// Judges a channel, or the whole detector, from its observation at each of `points`, and from the `results` of
/// all. A null observation means that it gave no data.
[[nodiscard]] db::ChannelResult judge(const Step& step, std::span<const SweepPoint> points,
                                      std::span<const Observation* const> observations,
                                      const db::Quantities& results = {});

/// The settings of a point other than `along`, which name the line that the point is on.
[[nodiscard]] std::string lineOf(const SweepPoint& point, std::string_view along);

/// The quantity's value in the last row that has it, or NaN if no row does.
[[nodiscard]] double lastValue(const db::ChannelResult& result, const std::string& quantity);

}  // namespace beambench::bench
