#pragma once

#include "drivers/benchtop/scope.hpp"

namespace beambench::benchtop {

/// Connects to one of LeCroy's oscilloscopes, by VICP or USBTMC. It is to take `segments` records each time it is
/// armed; with 0, as many as its front panel says. Throws DeviceError.
[[nodiscard]] std::unique_ptr<Device> connectToLecroy(const ScopeRequest& request, std::uint32_t segments);

}  // namespace beambench::benchtop
