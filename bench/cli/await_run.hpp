#pragma once

#include "bench/cli/commands.hpp"

namespace beambench::cli {

/// The run that the options ask for. To process a recording, set its `replay`.
[[nodiscard]] bench::RunRequest requestOf(const Options& options);
/// Takes a run in this process, and logs its progress.
[[nodiscard]] bench::Snapshot awaitRun(const bench::RunRequest& request);
[[nodiscard]] int exitStatusOf(const bench::Snapshot& end);

}  // namespace beambench::cli
