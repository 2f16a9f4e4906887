#pragma once

#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

/// The crates that the settings name or, if they name none, emulated ones. The settings must have their seed.
[[nodiscard]] std::unique_ptr<DigitizerGroup> openCrateGroup(const Settings& settings);

}  // namespace beambench::bench
