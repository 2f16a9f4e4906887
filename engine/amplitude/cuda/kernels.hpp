#pragma once

#include <cuda_runtime_api.h>

#include "engine/amplitude/plan.hpp"
#include "engine/amplitude/result.hpp"
#include "engine/amplitude/strided_events.hpp"

namespace beambench::amplitude::gpu {

struct Counters {
    unsigned unstable;  ///< the number of events in this launch that f32 cannot be trusted with
    unsigned long long redone;
    unsigned long long invalid;
};

/// All pointers are to GPU memory.
struct Task {
    Model model;
    const Plan* plan;
    StridedEvents events;
    double* me2;
    unsigned count;
    unsigned* unstable;  ///< in f32, receives the unstable events; it needs room for `count`
    Counters* counters;
};

/// In f32, a second kernel computes the unstable events again in f64.
void launchEvaluate(Process process, Precision precision, const Task& task, cudaStream_t stream);
void launchGenerate(const Source& source, std::uint64_t first, const Points& points, cudaStream_t stream);

}  // namespace beambench::amplitude::gpu
