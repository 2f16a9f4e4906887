#pragma once

#include "bench/pipeline/fragment_source.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// The events of several crates, read here, by front ends, or from a run file that is replayed. Returns once every
/// crate waits for triggers. The settings must have their seed.
[[nodiscard]] std::unique_ptr<FragmentSource> openMultiCrateReadout(const Settings& settings,
                                                                    const RunRequest& request, LiveFills liveFills,
                                                                    const std::function<bool()>& isCancelled);

}  // namespace beambench::bench
