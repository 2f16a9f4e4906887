#pragma once

#include <map>

#include "bench/calibration/calibration.hpp"
#include "drivers/utca/crate.hpp"

namespace beambench::bench {

/// Sets each offset DAC that has a stored code in force, and returns the calibration sets that were used.
/// `serials` is called only if there are such codes.
std::vector<std::int64_t> applyOffsets(utca::Crate& crate, const wire::ChannelMap& map,
                                       const Settings::Calib& calib, bool emulated, db::Database& database,
                                       const std::function<std::map<unsigned, std::uint32_t>()>& serials);

}  // namespace beambench::bench
