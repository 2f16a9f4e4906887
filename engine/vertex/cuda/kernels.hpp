#pragma once

#include <cuda_runtime_api.h>

#include "engine/vertex/fit.hpp"

namespace beambench::vertex::gpu {

inline constexpr std::uint32_t kUnmarked = UINT32_MAX;

/// What one kernel leaves for the next, so that the host need not read anything between them. It is zero between
/// calls.
struct Counters {
    Tally tally;
    unsigned keyBits;      ///< the low bits of the keys that the sort must look at
    unsigned sortedLines;  ///< the kept lines, or 0 if the task has too few keyBits
    unsigned cells;
    unsigned peaks;
    unsigned largePeaks;
    /// The range of the lines' times, as integers that sort in the same order.
    unsigned long long negatedEarliest;
    unsigned long long latest;
    unsigned long long longest;
};

/// All pointers are to memory that the GPU can reach. Unless their comments say otherwise, they have an entry for
/// each line.
struct Task {
    Plan plan;
    const Line* lines;
    std::uint32_t count;
    Counters* counters;
    Counters* hostCounters;  ///< gets a copy at the end
    unsigned keyBits;        ///< the low bits of the keys that the sort looks at

    std::uint64_t* keys;
    std::uint64_t* sortedKeys;
    std::uint32_t* marks;       ///< a line's own number, or kUnmarked
    std::uint32_t* selected;    ///< the marked lines: first those that begin a cell, and later the peaks
    std::uint32_t* largePeaks;  ///< the lines of the peaks that a block fits, in any order
    std::span<std::byte> scratch;

    std::uint32_t* steps;
    std::uint32_t* sources;
    Path* paths;
    Interval* times;
    float* densities;
    float* groupDensities;  ///< the highest density in each group of as many lines as a warp has lanes
    Cell* cells;
    Claim* claims;  ///< null unless the lines are to be assigned

    std::uint32_t peakRoom;  ///< the entries in the next two arrays; if there are more peaks, none is fitted
    Candidate* candidates;
    Found* vertices;  ///< in any order
};

// sort.cu
[[nodiscard]] std::size_t scratchBytesFor(std::uint32_t lines);
/// Sorts `keys` and `marks` into `sortedKeys` and `sources`.
void launchSort(const Task& task, cudaStream_t stream);
/// Copies the entries of `marks` that are set into `selected`.
void launchSelect(const Task& task, unsigned* count, cudaStream_t stream);

// kernels.cu
void launchPeaks(const Task& task, unsigned multiprocessors, cudaStream_t stream);
void launchFit(const Task& task, unsigned lanes, unsigned multiprocessors, cudaStream_t stream);
void launchJudge(const Task& task, unsigned multiprocessors, cudaStream_t stream);

}  // namespace beambench::vertex::gpu
