#pragma once

#include "bench/procedures/procedure.hpp"

namespace beambench::bench {

/// One channel's result from its observation at each of a step's points; null where it gave no data.
[[nodiscard]] db::ChannelResult judge(const Step& step, std::span<const Observation* const> observations);

/// In the last row that has it; NaN if none does.
[[nodiscard]] double lastValue(const db::ChannelResult& result, const std::string& quantity);

}  // namespace beambench::bench
