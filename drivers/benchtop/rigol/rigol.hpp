#pragma once

#include "drivers/benchtop/scope.hpp"

namespace beambench::benchtop {

/// Connects to one of Rigol's oscilloscopes. Throws DeviceError.
[[nodiscard]] std::unique_ptr<Device> connectToRigol(const ScopeRequest& request);

}  // namespace beambench::benchtop
