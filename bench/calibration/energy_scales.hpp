#pragma once

#include <set>

#include "db/sqlite/calibrations.hpp"

namespace beambench::bench {

/// Gives each channel its sensor's energy scale, if one is in force. Returns the sets that were used.
std::set<std::int64_t> applyEnergyScales(db::Calibrations& calibrations, const db::Validity& validity,
                                         db::RunConstants& constants);

}  // namespace beambench::bench
