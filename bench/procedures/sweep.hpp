#pragma once

#include <functional>

#include "bench/procedures/stand_control.hpp"

namespace beambench::bench {

/// Takes a step's measurement at each of its points, and judges the channels at `places`. It calls `beforePoint`
/// with each point's index before it changes anything for that point. Throws NotAvailable or DeviceError.
[[nodiscard]] db::ChannelResults takeSweep(const Step& step, const Channels& places, StandControl& control,
                                           const std::function<void(std::size_t point)>& beforePoint);

}  // namespace beambench::bench
