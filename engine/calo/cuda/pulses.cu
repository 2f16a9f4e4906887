// The pulse fit. A trace is one channel of one island, and each gets a warp. Pulses are first stored in the order
// in which they are found; a prefix sum over the traces then gives each its place.

#include "engine/calo/cuda/block.hpp"
#include "engine/calo/cuda/kernels.hpp"
#include "engine/calo/pulses/finder.hpp"
#include "engine/cuda/launch_bounds.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::calo::gpu {
namespace {

constexpr unsigned kScreenThreads = 128;
constexpr unsigned kFitsAtOnce = 20;  ///< the fits that run together on one multiprocessor, if it has room
constexpr unsigned kResidentFits = cuda::blocksThatFit(kFitsAtOnce, kWarp, cuda::kCompiledCapability);

struct Warp {
    template <class Work>
    __device__ void each(int count, Work work) const {
        __syncwarp();
        for (int i = lane(); i < count; i += kWarp) {
            work(i);
        }
        __syncwarp();
    }

    template <class Test>
    [[nodiscard]] __device__ int first(int begin, int end, Test test) const {
        for (; begin < end; begin += kWarp) {
            const int i = begin + lane();
            if (const unsigned passing = __ballot_sync(kAllLanes, i < end && test(i) ? 1 : 0); passing != 0) {
                return begin + __ffsll(passing) - 1;
            }
        }
        return end;
    }

    __device__ static int lane() { return static_cast<int>(threadIdx.x); }
};

/// Traces are numbered channel by channel, which is already the order of per-crystal islands.
__device__ unsigned countTraces(const Job& job) {
    return job.totals->counts.islands * (job.rules.form == IslandForm::PerCrystal ? 1 : job.rules.channels);
}

struct Located {
    unsigned channel;
    Island island;
    /// From the island's first sample on; null if the trace is not to be fitted.
    const std::int16_t* samples;
};

__device__ Located locate(const Job& job, unsigned trace) {
    const Rules& rules = job.rules;
    const unsigned islands = job.totals->counts.islands;
    const std::size_t index = trace % islands;
    const Island island = job.output.islands()[index];
    const unsigned channel = rules.form == IslandForm::PerCrystal ? island.channelOffset : trace / islands;
    const std::int16_t* samples = job.sources[channel].samples;
    const bool kept =
        rules.form != IslandForm::Truncated || job.kept[(((2 * index) + 1) * rules.channels) + channel] != 0;
    const bool fitted = kept && samples != nullptr && job.pulses.rules[channel].shape.length != 0;
    return {channel, island, fitted ? samples + island.firstSample : nullptr};
}

/// Nine traces in ten have no pulse, which a single thread can tell. This lists the others, and all long traces,
/// for the fit.
__global__ void __launch_bounds__(kScreenThreads) screenTraces(const __grid_constant__ Job job) {
    constexpr unsigned kLong = 256;
    const PulseJob& fit = job.pulses;
    const unsigned traces = countTraces(job);
    for (unsigned t = (blockIdx.x * kScreenThreads) + threadIdx.x; t < traces; t += gridDim.x * kScreenThreads) {
        fit.traceCounts[t] = 0;
        const Located at = locate(job, t);
        if (at.samples != nullptr &&
            (at.island.length > kLong ||
             pulses::mayHavePulse(job.rules, fit.rules[at.channel], job.output.summaries()[at.channel], at.samples,
                                  at.island.length))) {
            fit.listed[atomicAdd(&fit.counters->listed, 1U)] = t;
        }
    }
}

/// Each block is a single warp, so that a slow fit does not keep the registers of finished ones occupied.
__global__ void __launch_bounds__(kWarp, kResidentFits) fitTraces(const __grid_constant__ Job job) {
    __shared__ pulses::Workspace work;
    const PulseJob& fit = job.pulses;
    for (unsigned i = blockIdx.x; i < fit.counters->listed; i += gridDim.x) {
        const unsigned t = fit.listed[i];
        const Located at = locate(job, t);
        const pulses::Trace trace =
            pulses::makeTrace(job.rules, fit.rules[at.channel], fit.table, job.output.summaries()[at.channel],
                              at.samples, at.island.length);
        std::uint32_t found = 0;
        pulses::Finder<Warp>(Warp(), work, trace).run(at.channel, at.island.firstSample, [&](const Pulse& pulse) {
            if (threadIdx.x == 0) {
                if (const unsigned place = atomicAdd(&fit.counters->found, 1U); place < fit.maxPulses) {
                    fit.found[place] = {pulse, t, found};
                }
                fit.traceCounts[t] = ++found;
            }
        });
    }
}

__global__ void __launch_bounds__(kThreads) placePulses(const __grid_constant__ Job job) {
    const PulseJob& fit = job.pulses;
    const unsigned traces = countTraces(job);
    const unsigned share = (traces / kThreads) + 1;
    const unsigned begin = min(threadIdx.x * share, traces);
    const unsigned end = min(begin + share, traces);
    std::uint32_t own = 0;
    for (unsigned t = begin; t < end; ++t) {
        own += fit.traceCounts[t];
    }
    const Prefix places = prefix(own, Add{});
    std::uint32_t place = places.before;
    for (unsigned t = begin; t < end && own != 0; ++t) {
        if (const std::uint32_t count = fit.traceCounts[t]; count != 0) {
            fit.traceCounts[t] = place;
            place += count;
        }
    }
    __syncthreads();

    Counts counts = job.totals->counts;
    counts.tooManyPulses = places.total > fit.maxPulses;
    counts.pulses = counts.tooManyPulses ? 0 : places.total;
    for (unsigned i = threadIdx.x; i < counts.pulses; i += kThreads) {
        const FoundPulse& found = fit.found[i];
        job.output.pulses(counts)[fit.traceCounts[found.trace] + found.ordinal] = found.pulse;
    }
    if (threadIdx.x == 0) {
        *fit.counters = {};
        *job.hostCounts = counts;
    }
}

}  // namespace

void launchPulses(const Job& job, unsigned multiprocessors, cudaStream_t stream) {
    screenTraces<<<2 * multiprocessors, kScreenThreads, 0, stream>>>(job);
    fitTraces<<<kFitsAtOnce * multiprocessors, kWarp, 0, stream>>>(job);
    placePulses<<<1, kThreads, 0, stream>>>(job);
    cuda::check(cudaGetLastError(), "launching the pulse fit");
}

}  // namespace beambench::calo::gpu
