#pragma once

// The functions that workload.cpp registers for the calorimeter.

#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {

[[nodiscard]] std::vector<JobKind> caloJobs();

}  // namespace beambench::bench
