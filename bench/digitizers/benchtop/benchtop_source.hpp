#pragma once

#include "bench/digitizers/benchtop/connection.hpp"
#include "bench/readout/digitizer.hpp"

namespace beambench::bench {

/// Arms the digitizer and reads it, over and over. If it fails, the records that it held are lost, and it is
/// connected again. `whileWaiting` is called while no trigger comes, and may throw to give up.
[[nodiscard]] std::unique_ptr<Source> openBenchtopSource(std::unique_ptr<BenchtopConnection> connection,
                                                         const Settings& settings, const Acquisition& acquisition,
                                                         std::function<void()> whileWaiting);

}  // namespace beambench::bench
