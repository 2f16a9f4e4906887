#pragma once

#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

/// A crate whose FC7 boards read a straw tracker.
[[nodiscard]] std::unique_ptr<Digitizer> openTrackerCrate(const Settings& settings, Digitizer::Use use,
                                                          std::function<void()> whileWaiting);

}  // namespace beambench::bench
