#pragma once

#include "drivers/benchtop/scope.hpp"

namespace beambench::benchtop {

/// Connects to one of Keysight's or Agilent's InfiniiVision oscilloscopes. Throws DeviceError.
[[nodiscard]] std::unique_ptr<Device> connectToKeysight(const ScopeRequest& request);

}  // namespace beambench::benchtop
