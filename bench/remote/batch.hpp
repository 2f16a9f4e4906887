#pragma once

// Processing several recordings, each as a run, in this process or shared out over the ranks of an MPI job.

#include <functional>
#include <span>

#include "bench/api/bench.hpp"
#include "bench/report/report.hpp"
#include "bench/support/cluster.hpp"

namespace beambench::bench {

/// Returns how the run of each recording ended. `cluster` may be null. Otherwise every rank must call this, and
/// only rank 0 gets the results.
[[nodiscard]] std::vector<Snapshot> processRecordings(RunRequest request,
                                                      std::span<const std::filesystem::path> recordings,
                                                      Cluster* cluster,
                                                      const std::function<Snapshot(const RunRequest&)>& takeRun);

/// The report fails if any run has failed or lost data.
[[nodiscard]] Report reportBatch(std::span<const std::filesystem::path> recordings,
                                 std::span<const Snapshot> ends);

}  // namespace beambench::bench
