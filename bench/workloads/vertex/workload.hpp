#pragma once

// The functions that workload.cpp registers for the vertexer.

#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {

[[nodiscard]] Report reportVertexSpeed(const SpeedRequest& request);
[[nodiscard]] Turn beginVertexer(const Settings& settings, Backend backend, EngineStatus& status);
[[nodiscard]] std::vector<JobKind> vertexJobs();

}  // namespace beambench::bench
