#pragma once

#include "bench/workloads/registry/speed.hpp"

namespace beambench::bench {

/// Times `process` of a made WaveDump file, with peaks and ten histograms, beside merely reading that file and
/// writing as many bytes as the run has. Then it times `histogram` of a run, beside merely reading its events. All
/// of it runs on one core, with files in a temporary folder.
[[nodiscard]] Report reportPeaksSpeed(const SpeedRequest& request);

}  // namespace beambench::bench
