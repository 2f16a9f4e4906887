// A SiPM's gain is proportional to its bias less its breakdown voltage, and the breakdown voltage rises with the
// temperature. So a stored gain holds only in the conditions in which it was measured.
#pragma once

#include <set>

#include "db/constants.hpp"
#include "db/sqlite/calibrations.hpp"

namespace beambench::bench {

/// If a sensor's coefficients are not known, its gain is still used across changes smaller than these.
inline constexpr double kSameBiasVolts = 0.03;
inline constexpr double kSameCelsius = 1;

/// Gives the channels the gains in force, brought to the conditions by each sensor's `breakdown` and
/// `breakdown_slope`. A gain from another bias that cannot be brought there is left out. Returns the sets used.
std::set<std::int64_t> applyGains(db::Calibrations& calibrations, const db::Validity& validity,
                                  const db::Conditions& conditions, db::RunConstants& constants);

}  // namespace beambench::bench
