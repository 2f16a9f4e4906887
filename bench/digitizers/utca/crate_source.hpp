#pragma once

#include "bench/emulation/emulation.hpp"
#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

/// Sets a crate up for a run. `info` needs no record length. The crate must outlive the source.
[[nodiscard]] std::unique_ptr<Source> openCrateSource(const Settings& settings, const Acquisition& acquisition,
                                                      const CrateAtHand& where, utca::Crate& crate,
                                                      SourceInfo info);

}  // namespace beambench::bench
