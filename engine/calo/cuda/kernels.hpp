#pragma once

// What the host and the calorimeter's kernels share.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "engine/calo/arithmetic.hpp"
#include "engine/calo/pulses/rules.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::calo::gpu {

inline constexpr std::uint32_t kMarksPerWord = 32;
/// The number of channels that the scan loads together.
inline constexpr std::uint32_t kBatch = 6;
/// The pulses are counted for each trace, and also for each group of this many traces.
inline constexpr std::uint32_t kTracesInGroup = 256;

/// One channel of the current fill.
struct alignas(16) Source {
    const std::int16_t* samples;  ///< null if the channel is absent
    /// The scan looks more closely at a sample below x or above y. Each holds its 16-bit limit in both halves.
    uint2 quiet;
    std::int32_t cut;  ///< kNever if masked or absent
    std::uint16_t masked;
    std::int16_t sign;  ///< the polarity: 1 or -1
};

/// Samples [begin, end) that make an island.
struct Run {
    std::uint32_t begin;
    std::uint32_t end;
};

/// The sizes of a fill's lists of islands.
struct Counts {
    std::uint32_t islands;
    std::uint32_t islandChannels;
    std::uint32_t islandSamples;
};

/// What one kernel of a fill leaves for a later one.
struct Totals {
    std::int32_t* histogram;
    std::int64_t pedestalSum;
    std::int32_t sumCut;
    std::uint32_t mostRuns;  ///< the number of runs in the set of marks that has the most
    Counts counts;
};

/// All of a fill's results but the pulses lie end to end, so that they are copied to the host as one piece.
struct Output {
    std::byte* base;
    std::uint32_t channels;
    std::uint32_t sumBins;

    [[nodiscard]] BEAMBENCH_SHARED ChannelSummary* summaries() const {
        return reinterpret_cast<ChannelSummary*>(base);
    }
    [[nodiscard]] BEAMBENCH_SHARED std::int64_t* qSum() const {
        return reinterpret_cast<std::int64_t*>(summaries() + channels);
    }
    [[nodiscard]] BEAMBENCH_SHARED Island* islands() const { return reinterpret_cast<Island*>(qSum() + sumBins); }
    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t* islandChannels(Counts counts) const {
        return reinterpret_cast<std::uint32_t*>(islands() + counts.islands);
    }
    [[nodiscard]] BEAMBENCH_SHARED std::int16_t* islandSamples(Counts counts) const {
        return reinterpret_cast<std::int16_t*>(islandChannels(counts) + counts.islandChannels);
    }
    [[nodiscard]] std::size_t bytes(Counts counts) const {
        return (channels * sizeof(ChannelSummary)) + (sumBins * sizeof(std::int64_t)) +
               (counts.islands * sizeof(Island)) + (counts.islandChannels * sizeof(std::uint32_t)) +
               (counts.islandSamples * sizeof(std::int16_t));
    }
};

struct FoundPulse {
    Pulse pulse;
    std::uint32_t trace;
    std::uint32_t ordinal;  ///< its number among the pulses of its trace
};

/// The first kernel of a fill clears these counters.
struct PulseCounters {
    std::uint32_t listed;
    std::uint32_t found;
    std::uint32_t longSignals;
    std::uint32_t samples;  ///< the total length of the listed traces
};

struct FitOutcome {
    std::uint32_t pulses = 0;
    bool tooManyPulses = false;
    bool hasLongSignal = false;
};

struct PulseJob {
    const PulseRule* rules;
    const float* table;
    std::uint32_t maxPulses;
    FoundPulse* found;
    PulseCounters* counters;
    std::uint32_t* listed;       ///< the traces that may have a pulse
    std::uint32_t* traceCounts;  ///< each trace's number of pulses
    std::uint32_t* groupCounts;  ///< each group's number of pulses
    Pulse* hostPulses;           ///< in pinned host memory
    FitOutcome* hostOutcome;     ///< in pinned host memory
};

/// The arguments of every kernel. Pointers are to device memory unless they say otherwise.
struct Job {
    Rules rules;
    const ChannelRule* channelRules;
    const std::uint32_t* neighbourBegin;
    const std::uint32_t* neighbours;
    std::uint32_t wordsPerSet;  ///< a multiple of 4
    std::uint32_t runsPerSet;

    /// In pinned host memory: where each channel's samples are on the device.
    const std::int16_t* const* hostPointers;
    std::int32_t* const* hostHistogram;  ///< in pinned host memory: the histogram that this fill is added to
    Counts* hostCounts;                  ///< in pinned host memory

    Source* sources;  ///< absent channels fill up the last batch
    Totals* totals;
    std::int64_t* rawSums;  ///< the Q-sum's bins before the pedestals are subtracted; zero between fills
    std::uint32_t* marks;
    Run* runs;
    std::uint32_t* runCounts;
    /// For truncated islands: which channels pass their threshold in each run, and later which are kept.
    std::uint8_t* kept;
    std::uint32_t* keptCounts;
    PulseJob pulses;
    Output output;
};

/// Step 1 of reference.cpp, which gives the pedestals and the cuts. Then steps 2 and 6 to 8, in one read of the
/// samples.
void addScan(const Job& job, cuda::Graph& graph);
/// Finds the runs, and the crystals that each keeps.
void addRuns(const Job& job, unsigned multiprocessors, cuda::Graph& graph);
/// Writes the islands into the output, and rounds the Q-sum.
void addIslands(const Job& job, unsigned multiprocessors, cuda::Graph& graph);
/// Needs only the runs, so it can run beside addIslands' kernels.
void addPulses(const Job& job, unsigned multiprocessors, cuda::Graph& graph);

}  // namespace beambench::calo::gpu
