#pragma once

// The functions that workload.cpp registers for the matrix elements.

#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {

[[nodiscard]] Report reportAmplitudeSpeed(const SpeedRequest& request);
[[nodiscard]] Turn beginMatrixElements(const Settings& settings, Backend backend, EngineStatus& status);
[[nodiscard]] std::vector<JobKind> amplitudeJobs();

}  // namespace beambench::bench
