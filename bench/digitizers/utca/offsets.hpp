#pragma once

#include <map>

#include "bench/calibration/calibration.hpp"
#include "drivers/utca/crate.hpp"

namespace beambench::bench {

/// Sets the offset DACs that have a code in force, and returns the sets that those came from. `serials` is called
/// only if there are any.
std::vector<std::int64_t> applyOffsets(utca::Crate& crate, const wire::ChannelMap& map,
                                       const Settings::Calib& calib, bool emulated, db::Database& database,
                                       const std::function<std::map<unsigned, std::uint32_t>()>& serials);

}  // namespace beambench::bench
