#pragma once

#include "bench/procedures/procedure.hpp"

namespace beambench::bench {

/// Judges one channel from its observation at each point of a step. A null observation means that it gave no data.
[[nodiscard]] db::ChannelResult judge(const Step& step, std::span<const Observation* const> observations);

/// The quantity's value in the last row that has it, or NaN if no row does.
[[nodiscard]] double lastValue(const db::ChannelResult& result, const std::string& quantity);

}  // namespace beambench::bench
