#pragma once

// The pieces of the record of the matrix elements, which workload.cpp registers.

#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {

[[nodiscard]] Report reportAmplitudeSpeed(const SpeedRequest& request);
[[nodiscard]] Turn beginMatrixElements(const Settings& settings, Backend backend, EngineStatus& status);
[[nodiscard]] std::vector<JobKind> amplitudeJobs();

}  // namespace beambench::bench
