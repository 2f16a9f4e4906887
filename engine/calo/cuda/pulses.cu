// The pulse fit. A trace is one channel of one island, and each gets a warp. Pulses are first stored in the order
// in which they are found; counting the pulses of all earlier traces then gives each its place.

#include "engine/calo/cuda/block.hpp"
#include "engine/calo/cuda/kernels.hpp"
#include "engine/calo/pulses/finder.hpp"
#include "engine/cuda/launch_bounds.hpp"

namespace beambench::calo::gpu {
namespace {

constexpr unsigned kScreenThreads = 128;
constexpr unsigned kFitsAtOnce = 24;  ///< the fits that run together on one multiprocessor, if it has room
constexpr unsigned kResidentFits = cuda::blocksThatFit(kFitsAtOnce, kWarp, cuda::kCompiledCapability);

static_assert(pulses::kChunk == kWarp);

struct Warp {
    template <class Work>
    __device__ void each(int count, Work work) const {
        __syncwarp();
        if (lane() < count) {
            work(lane());
        }
        __syncwarp();
    }

    [[nodiscard]] __device__ static int highest(const double* values, int count) {
        const double own = values[min(lane(), count - 1)];
        double most = own;
        for (int distance = kWarp / 2; distance > 0; distance /= 2) {
            most = greater(most, __shfl_xor_sync(kAllLanes, most, distance));
        }
        return max(__ffsll(__ballot_sync(kAllLanes, own == most ? 1 : 0)) - 1, 0);
    }

    template <class Test>
    [[nodiscard]] __device__ int first(int begin, int end, Test test) const {
        // Most searches end within a few samples. A longer one skips ahead in large steps first.
        const int near = min(begin + (2 * static_cast<int>(kWarp)), end);
        const int found = firstInSmallSteps(begin, near, test);
        return found < near ? found : firstInSmallSteps(skipFailing(near, end, test), end, test);
    }

    template <class Test>
    [[nodiscard]] __device__ static int firstInSmallSteps(int begin, int end, Test test) {
        for (; begin < end; begin += kWarp) {
            const bool passes = begin + lane() < end && test(begin + lane());
            if (const unsigned passing = __ballot_sync(kAllLanes, passes ? 1 : 0); passing != 0) {
                return begin + __ffsll(passing) - 1;
            }
        }
        return end;
    }

    /// Moves `begin` past whole steps in which no sample passes. A step loads many samples before it looks at any.
    template <class Test>
    [[nodiscard]] __device__ static int skipFailing(int begin, int end, Test test) {
        constexpr int kStep = 8 * kWarp;
        for (; begin + kStep < end; begin += kStep) {
            bool passes = false;
#pragma unroll
            for (int k = 0; k < kStep; k += kWarp) {
                passes |= test(begin + k + lane());
            }
            if (__any_sync(kAllLanes, passes ? 1 : 0) != 0) {
                break;
            }
        }
        return begin;
    }

    __device__ static int lane() { return static_cast<int>(threadIdx.x); }
};

/// Traces are numbered channel by channel. Each channel has as many numbers as the one with the most islands.
__device__ unsigned countTraces(const Job& job) {
    return job.totals->mostRuns * job.rules.channels;
}

struct Located {
    unsigned channel;
    std::uint32_t firstSample;
    std::uint32_t length;
    /// From the island's first sample on; null if the trace is not to be fitted.
    const std::int16_t* samples;
};

__device__ Located locate(const Job& job, unsigned trace) {
    const Rules& rules = job.rules;
    const unsigned channel = trace / job.totals->mostRuns;
    const std::size_t index = trace % job.totals->mostRuns;
    const std::size_t set = rules.form == IslandForm::PerCrystal ? channel : 0;
    const Run run = job.runs[(set * job.runsPerSet) + index];
    const std::int16_t* samples = job.sources[channel].samples;
    const bool kept = rules.form == IslandForm::Truncated
                          ? job.kept[(((2 * index) + 1) * rules.channels) + channel] != 0
                          : index < job.runCounts[set];
    const bool fitted = kept && samples != nullptr && job.pulses.rules[channel].shape.length != 0;
    return {channel, run.begin, run.end - run.begin, fitted ? samples + run.begin : nullptr};
}

/// Nine traces in ten have no pulse, which a single thread can tell. This lists the others, and all long traces,
/// for the fit.
__global__ void __launch_bounds__(kScreenThreads) screenTraces(const __grid_constant__ Job job) {
    const PulseJob& fit = job.pulses;
    const unsigned traces = countTraces(job);
    for (unsigned t = (blockIdx.x * kScreenThreads) + threadIdx.x; t < traces; t += gridDim.x * kScreenThreads) {
        fit.traceCounts[t] = 0;
        if (t % kTracesInGroup == 0) {
            fit.groupCounts[t / kTracesInGroup] = 0;
        }
        const Located at = locate(job, t);
        if (at.samples != nullptr &&
            pulses::mayHavePulse(job.rules, fit.rules[at.channel], job.output.summaries()[at.channel], at.samples,
                                 at.length)) {
            atomicAdd(&fit.counters->samples, at.length);
            fit.listed[atomicAdd(&fit.counters->listed, 1U)] = t;
        }
    }
}

__device__ bool isTooMuch(const Job& job) {
    return job.pulses.counters->samples > pulses::mostSamplesToFit(job.rules);
}

/// Each block is a single warp, so that a slow fit does not keep the registers of finished ones occupied.
__global__ void __launch_bounds__(kWarp, kResidentFits) fitTraces(const __grid_constant__ Job job) {
    __shared__ pulses::Workspace work;
    const PulseJob& fit = job.pulses;
    for (unsigned i = blockIdx.x; i < fit.counters->listed && !isTooMuch(job); i += gridDim.x) {
        const unsigned t = fit.listed[i];
        const Located at = locate(job, t);
        const pulses::Trace trace = pulses::makeTrace(job.rules, fit.rules[at.channel], fit.table,
                                                      job.output.summaries()[at.channel], at.samples, at.length);
        std::uint32_t found = 0;
        const auto take = [&](const Pulse& pulse) {
            if (threadIdx.x == 0) {
                if (const unsigned place = atomicAdd(&fit.counters->found, 1U); place < fit.maxPulses) {
                    fit.found[place] = {pulse, t, found};
                }
                fit.traceCounts[t] = ++found;
                atomicAdd(&fit.groupCounts[t / kTracesInGroup], 1U);
            }
        };
        if (pulses::Finder<Warp>(Warp(), work, trace).run(at.channel, at.firstSample, take) && threadIdx.x == 0) {
            atomicAdd(&fit.counters->longSignals, 1U);
        }
    }
}

/// A warp for each pulse counts the pulses of the traces before its own, and copies it to that place.
__global__ void __launch_bounds__(kScreenThreads) placePulses(const __grid_constant__ Job job) {
    const PulseJob& fit = job.pulses;
    FitOutcome outcome;
    outcome.tooManyPulses = fit.counters->found > fit.maxPulses || isTooMuch(job);
    outcome.hasLongSignal = !outcome.tooManyPulses && fit.counters->longSignals > 0;
    outcome.pulses = outcome.tooManyPulses ? 0 : fit.counters->found;
    const unsigned thread = (blockIdx.x * kScreenThreads) + threadIdx.x;
    const unsigned lane = thread % kWarp;
    for (unsigned i = thread / kWarp; i < outcome.pulses; i += gridDim.x * kScreenThreads / kWarp) {
        const FoundPulse& found = fit.found[i];
        const unsigned group = found.trace / kTracesInGroup;
        std::uint32_t before = 0;
        for (unsigned g = lane; g < group; g += kWarp) {
            before += fit.groupCounts[g];
        }
#pragma unroll
        for (unsigned k = 0; k < kTracesInGroup; k += kWarp) {
            const unsigned t = (group * kTracesInGroup) + k + lane;
            before += t < found.trace ? fit.traceCounts[t] : 0;
        }
        for (int distance = kWarp / 2; distance > 0; distance /= 2) {
            before += __shfl_xor_sync(kAllLanes, before, distance);
        }
        // Written together, its words cross the bus as one packet.
        if (lane < sizeof(Pulse) / sizeof(std::uint32_t)) {
            reinterpret_cast<std::uint32_t*>(fit.hostPulses + before + found.ordinal)[lane] =
                reinterpret_cast<const std::uint32_t*>(&found.pulse)[lane];
        }
    }
    if (thread == 0) {
        *fit.hostOutcome = outcome;
    }
}

}  // namespace

void addPulses(const Job& job, unsigned multiprocessors, cuda::Graph& graph) {
    graph.add(screenTraces, 2 * multiprocessors, kScreenThreads, job);
    graph.add(fitTraces, kFitsAtOnce * multiprocessors, kWarp, job);
    graph.add(placePulses, 2 * multiprocessors, kScreenThreads, job);
}

}  // namespace beambench::calo::gpu
