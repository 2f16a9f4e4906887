#pragma once

// The pieces of the record of the calorimeter, which workload.cpp registers.

#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {

[[nodiscard]] std::vector<JobKind> caloJobs();

}  // namespace beambench::bench
