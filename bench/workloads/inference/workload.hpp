#pragma once

// The functions that workload.cpp registers for the ONNX inference.

#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {

[[nodiscard]] Report reportInferenceSpeed(const SpeedRequest& request);
[[nodiscard]] Turn beginInference(const Settings& settings, Backend backend, EngineStatus& status);
[[nodiscard]] std::vector<JobKind> inferenceJobs();

}  // namespace beambench::bench
