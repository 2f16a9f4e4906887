#pragma once

#include "bench/digitizers/benchtop/connection.hpp"
#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

/// The way to the device that the settings name or, if they name none, to an emulator that is started now.
using ReachBenchtop = std::function<BenchtopAccess(const Settings&)>;

/// Gives a kind that has its name, `shapeOf` and `deviceOf` the functions that all bench-top digitizers share:
/// `open` and `examine`.
[[nodiscard]] DigitizerKind asBenchtopKind(DigitizerKind kind, const ReachBenchtop& reach);

}  // namespace beambench::bench
