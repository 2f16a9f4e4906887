#pragma once

// The correction of a stored run's clusters for the sag of the gains after the injection.

#include "bench/analysis/stored_run.hpp"

namespace beambench::bench {

/// Makes `reconstructor` cluster its pulses again, without the laser's shots within fills. If `correction` is on,
/// it first reads the whole run to measure each crate's sag with those shots, and the clusters are corrected.
void followInFillLaser(const StoredRun& run, const Settings::Pulses& pulses, Switch correction,
                       Reconstructor& reconstructor);

}  // namespace beambench::bench
