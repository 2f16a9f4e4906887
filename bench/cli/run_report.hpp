#pragma once

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"

namespace beambench::cli {

/// What the options ask for.
[[nodiscard]] bench::RunRequest requestOf(const Options& options);
/// Takes a run in this process, and logs its progress.
[[nodiscard]] bench::Snapshot awaitRun(const bench::RunRequest& request);
void describeRun(const bench::RunStatus& run, Report& report);
void warnOfRun(const bench::RunStatus& run);
[[nodiscard]] int exitStatusOf(const bench::Snapshot& end);

}  // namespace beambench::cli
