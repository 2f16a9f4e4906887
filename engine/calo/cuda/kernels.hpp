#pragma once

// What the host and the calorimeter's kernels share.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

#include "engine/calo/arithmetic.hpp"
#include "engine/calo/pulses/rules.hpp"

namespace beambench::calo::gpu {

inline constexpr std::uint32_t kMarksPerWord = 32;

/// One channel of the current fill. It has 16 bytes, so that the scan fetches it in one load.
struct alignas(16) Source {
    const std::int16_t* samples;  ///< null if the channel is absent
    std::int32_t cut;             ///< kNever if masked or absent
    std::uint16_t masked;
    std::int16_t sign;  ///< the polarity: 1 or -1
};

/// Samples [begin, end) that make an island.
struct Run {
    std::uint32_t begin;
    std::uint32_t end;
};

/// The numbers of results that a fill produced.
struct Counts {
    std::uint32_t islands;
    std::uint32_t islandChannels;
    std::uint32_t islandSamples;
    std::uint32_t pulses = 0;
    bool tooManyPulses = false;

    /// The number of samples, rounded up to an even one so that what follows them is aligned.
    [[nodiscard]] BEAMBENCH_SHARED std::size_t paddedSamples() const {
        return islandSamples + (islandSamples % 2);
    }
};

/// What one kernel of a fill leaves for a later one.
struct Totals {
    std::int64_t pedestalSum;
    std::int32_t sumCut;
    Counts counts;
};

/// All of a fill's results lie end to end, so that one copy of the exact size brings them to the host.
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
    [[nodiscard]] BEAMBENCH_SHARED Pulse* pulses(Counts counts) const {
        return reinterpret_cast<Pulse*>(islandSamples(counts) + counts.paddedSamples());
    }
    [[nodiscard]] std::size_t bytes(Counts counts) const {
        return (channels * sizeof(ChannelSummary)) + (sumBins * sizeof(std::int64_t)) +
               (counts.islands * sizeof(Island)) + (counts.islandChannels * sizeof(std::uint32_t)) +
               (counts.paddedSamples() * sizeof(std::int16_t)) + (counts.pulses * sizeof(Pulse));
    }
};

struct FoundPulse {
    Pulse pulse;
    std::uint32_t trace;
    std::uint32_t ordinal;  ///< its number among the pulses of its trace
};

/// These counters are zero between fills.
struct PulseCounters {
    std::uint32_t listed;
    std::uint32_t found;
};

struct PulseJob {
    const PulseRule* rules;
    const float* table;
    std::uint32_t maxPulses;
    FoundPulse* found;
    PulseCounters* counters;
    std::uint32_t* listed;  ///< the traces that may have a pulse
    /// Each trace's number of pulses; after the prefix sum, the index of its first.
    std::uint32_t* traceCounts;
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
    Counts* hostCounts;  ///< in pinned host memory

    Source* sources;
    Totals* totals;
    std::int32_t* histogram;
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

/// Step 1 of reference.cpp: the pedestals, and the cuts that follow from them.
void launchPedestals(const Job& job, cudaStream_t stream);
/// Steps 2 and 6 to 8, in one read of the samples. Two scans must not run at once on one histogram.
void launchScan(const Job& job, cudaStream_t stream);
/// Steps 3 to 5, and the Q-sum's rounding.
void launchIslands(const Job& job, unsigned multiprocessors, cudaStream_t stream);
void launchPulses(const Job& job, unsigned multiprocessors, cudaStream_t stream);

}  // namespace beambench::calo::gpu
