#pragma once

#include "bench/emulation/emulation.hpp"
#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

/// Sets a crate up for a run. `info` needs no record length. The crate must outlive the source.
[[nodiscard]] std::unique_ptr<Source> openCrateSource(const Settings& settings, const Acquisition& acquisition,
                                                      const CrateAtHand& where, utca::Crate& crate,
                                                      SourceInfo info);

/// The plug of an emulated crate that the bench's instruments act on. A run leaves an emulator of another process
/// in the conditions that its user has given it.
[[nodiscard]] std::vector<LabPlug> plugsOfCrate(const CrateAtHand& where, bool isEmulated, Digitizer::Use use);

}  // namespace beambench::bench
