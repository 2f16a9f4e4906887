#pragma once

#include <cuda_runtime_api.h>

#include "engine/amplitude/result.hpp"

namespace beambench::amplitude::gpu {

struct Counters {
    unsigned unstable;  ///< in this launch
    unsigned long long redone;
    unsigned long long invalid;
};

/// All pointers are to GPU memory.
struct Task {
    Model model;
    const Momentum* momenta;
    const double* alphaS;
    double* me2;
    unsigned count;
    unsigned* unstable;  ///< room for `count`
    Counters* counters;
};

/// In f32, a second kernel takes the unstable events in f64, with `redoBlocks` blocks.
void launchEvaluate(Process process, Precision precision, const Task& task, unsigned redoBlocks,
                    cudaStream_t stream);
void launchGenerate(const Source& source, std::uint64_t first, const Points& points, cudaStream_t stream);

}  // namespace beambench::amplitude::gpu
