#pragma once

#include <map>
#include <string>

#include "bench/settings/settings.hpp"
#include "bench/support/moments.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// The differences between the stored constants and the emulator's true ones.
struct Misses {
    Moments all;
    double worst = 0;
};

/// The keys are pedestal_counts, noise_percent, gain_percent, breakdown_volts and delay_ps. Delays are relative to
/// each other, so their mean is taken out.
[[nodiscard]] std::map<std::string, Misses> studyCalibration(const Settings& settings, db::Database& database);

}  // namespace beambench::bench
