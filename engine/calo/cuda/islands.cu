// From marks to islands. Every position comes from a prefix sum, never from an atomic counter, so the islands are
// in time order and the same from run to run.

#include "engine/calo/cuda/block.hpp"
#include "engine/calo/cuda/kernels.hpp"

namespace beambench::calo::gpu {
namespace {

/// A thread's part of one set of marks. A mark is stored as its sample + 1, so that 0 means no mark.
class MarkShare {
public:
    __device__ MarkShare(const Job& job, unsigned set) {
        const unsigned quads = job.wordsPerSet / 4;
        const unsigned share = (quads + kThreads - 1) / kThreads;
        quads_ = reinterpret_cast<uint4*>(job.marks + (std::size_t{set} * job.wordsPerSet));
        begin_ = min(threadIdx.x * share, quads);
        end_ = min(begin_ + share, quads);
        group_ = (share + 31) / 32;
        // Few quads have a mark. Without a branch in this loop, their loads all wait for the memory together.
#pragma unroll 8
        for (unsigned q = begin_; q < end_; ++q) {
            const uint4 quad = quads_[q];
            used_ |= ((quad.x | quad.y | quad.z | quad.w) != 0 ? 1U : 0U)
                     << (group_ == 1 ? q - begin_ : (q - begin_) / group_);
        }
    }

    /// Calls visit(first, last) for unbroken rows of marks, in time order.
    template <class Visit>
    __device__ void forEach(Visit visit) const {
        forEachUsed([&](unsigned q) {
            const uint4 quad = quads_[q];
            forEachRow((std::uint64_t{quad.y} << 32) | quad.x, (q * 128) + 1, visit);
            forEachRow((std::uint64_t{quad.w} << 32) | quad.z, (q * 128) + 65, visit);
        });
    }

    __device__ void clear() const {
        forEachUsed([&](unsigned q) { quads_[q] = {0, 0, 0, 0}; });
    }

private:
    template <class Visit>
    __device__ void forEachUsed(Visit visit) const {
        for (unsigned left = used_; left != 0; left &= left - 1) {
            const unsigned first = begin_ + (group_ * (__ffsll(left) - 1));
            for (unsigned q = first; q < min(first + group_, end_); ++q) {
                visit(q);
            }
        }
    }

    template <class Visit>
    __device__ static void forEachRow(std::uint64_t bits, std::uint32_t first, Visit& visit) {
        const auto lowest = [first](std::uint64_t set) {
            return first + static_cast<std::uint32_t>(__ffsll(static_cast<long long>(set)) - 1);
        };
        for (std::uint64_t starts = bits & ~(bits << 1), ends = bits & ~(bits >> 1); starts != 0;
             starts &= starts - 1, ends &= ends - 1) {
            visit(lowest(starts), lowest(ends));
        }
    }

    uint4* quads_;
    unsigned begin_;
    unsigned end_;
    unsigned group_;
    unsigned used_ = 0;  ///< a bit for each `group_` quads, which is set if they have a mark
};

/// One block for each set of marks. A mark that does not join the one before it ends one run and begins the next.
__global__ void __launch_bounds__(kThreads) findRuns(const __grid_constant__ Job job) {
    const Rules& rules = job.rules;
    const MarkShare share(job, blockIdx.x);
    Run* runs = job.runs + (std::size_t{blockIdx.x} * job.runsPerSet);
    const auto begins = [&](std::uint32_t before, std::uint32_t mark) {
        return before == 0 || !rules.joins(before, mark);
    };

    std::uint32_t first = 0;
    std::uint32_t last = 0;
    std::uint32_t count = 0;
    share.forEach([&](std::uint32_t mark, std::uint32_t rowEnd) {
        count += last != 0 && begins(last, mark) ? 1 : 0;
        first = last == 0 ? mark : first;
        last = rowEnd;
    });
    const Prefix lastMark = prefix(last, Larger{});
    count += first != 0 && begins(lastMark.before, first) ? 1 : 0;
    const Prefix runCount = prefix(count, Add{});

    std::uint32_t index = runCount.before;
    std::uint32_t before = lastMark.before;
    if (count != 0) {
        share.forEach([&](std::uint32_t mark, std::uint32_t rowEnd) {
            if (begins(before, mark)) {
                if (before != 0) {
                    runs[index - 1].end = rules.islandEnd(before - 1);
                }
                runs[index++].begin = rules.islandBegin(mark - 1);
            }
            before = rowEnd;
        });
    }
    share.clear();
    if (threadIdx.x == 0) {
        job.runCounts[blockIdx.x] = runCount.total;
        atomicMax(&job.totals->mostRuns, runCount.total);
        if (runCount.total != 0) {
            runs[runCount.total - 1].end = rules.islandEnd(lastMark.total - 1);
        }
    }
}

/// More lanes would wait less for the memory, but they would take the room of other fills' scans.
constexpr unsigned kLanesForChannel = 4;
constexpr unsigned kChooseThreads = 256;

__device__ std::uint8_t flagOf(bool value) {
    return value ? 1 : 0;
}

/// Whether `value` is true in any of the lanes that share a channel. The whole warp must call this.
__device__ bool anyForChannel(bool value) {
    const unsigned first = threadIdx.x % kWarp / kLanesForChannel * kLanesForChannel;
    return (__ballot_sync(kAllLanes, value ? 1 : 0) >> first) % (1U << kLanesForChannel) != 0;
}

/// Whether a channel passes its threshold within a run. The whole warp must call this.
__device__ bool marksIn(const Rules& rules, const Source& source, Run run) {
    constexpr unsigned kAtOnce = 10;
    bool hit = false;
    for (unsigned first = run.begin;
         first < run.end && __any_sync(kAllLanes, source.cut != kNever && !hit ? 1 : 0) != 0;
         first += kAtOnce * kLanesForChannel) {
        if (source.cut != kNever) {
#pragma unroll
            for (unsigned k = 0; k < kAtOnce; ++k) {
                const unsigned t =
                    min(first + (k * kLanesForChannel) + (threadIdx.x % kLanesForChannel), run.end - 1);
                hit |= source.sign * source.samples[t] > source.cut && !rules.isMaskedTime(t);
            }
        }
        hit = anyForChannel(hit);
    }
    return hit;
}

/// For truncated islands. A block for each run flags the crystals that pass their threshold in it, and then their
/// neighbours too.
__global__ void __launch_bounds__(kChooseThreads) chooseCrystals(const __grid_constant__ Job job) {
    constexpr unsigned kChannelsAtOnce = kChooseThreads / kLanesForChannel;
    const Rules& rules = job.rules;
    const unsigned lane = threadIdx.x % kLanesForChannel;
    for (unsigned r = blockIdx.x; r < job.runCounts[0]; r += gridDim.x) {
        const Run run = job.runs[r];
        std::uint8_t* hits = job.kept + (std::size_t{r} * rules.channels * 2);
        std::uint8_t* kept = hits + rules.channels;
        bool anyHit = false;
        for (unsigned first = 0; first < rules.channels; first += kChannelsAtOnce) {
            const unsigned c = first + (threadIdx.x / kLanesForChannel);
            const bool hit = marksIn(rules, c < rules.channels ? job.sources[c] : Source{.cut = kNever}, run);
            anyHit |= hit;
            if (lane == 0 && c < rules.channels) {
                hits[c] = flagOf(hit);
            }
        }
        anyHit = __syncthreads_or(anyHit ? 1 : 0) != 0;
        std::uint32_t count = 0;
        for (unsigned first = 0; first < rules.channels; first += kChannelsAtOnce) {
            const unsigned c = min(first + (threadIdx.x / kLanesForChannel), rules.channels - 1);
            bool keep = !anyHit;
            for (unsigned n = job.neighbourBegin[c] + lane; n < job.neighbourBegin[c + 1]; n += kLanesForChannel) {
                keep |= hits[job.neighbours[n]] != 0;
            }
            keep = anyForChannel(keep);
            const bool writes = lane == 0 && c == first + (threadIdx.x / kLanesForChannel);
            if (writes) {
                kept[c] = flagOf(keep);
            }
            count += __syncthreads_count(writes && keep ? 1 : 0);
        }
        if (threadIdx.x == 0) {
            job.keptCounts[r] = count;
        }
    }
}

/// One block gives each island its place in the output, and tells the host how much there is.
__global__ void __launch_bounds__(kThreads) placeIslands(const __grid_constant__ Job job) {
    const Rules& rules = job.rules;
    const bool truncated = rules.form == IslandForm::Truncated;
    const std::uint32_t usualCount = rules.form == IslandForm::PerCrystal ? 1 : rules.channels;
    Counts counts{0, rules.channels, 0};
    for (unsigned set = 0; set < rules.markSets(); ++set) {
        const std::uint32_t runCount = job.runCounts[set];
        for (unsigned first = 0; first < runCount; first += kThreads) {
            const unsigned r = first + threadIdx.x;
            Island island{.channelOffset = set};
            if (r < runCount) {
                const Run run = job.runs[(set * job.runsPerSet) + r];
                island.firstSample = run.begin;
                island.length = run.end - run.begin;
                island.channelCount = truncated ? job.keptCounts[r] : usualCount;
            }
            const Prefix samples = prefix(island.length * island.channelCount, Add{});
            island.sampleOffset = counts.islandSamples + samples.before;
            counts.islandSamples += samples.total;
            if (truncated) {
                const Prefix channels = prefix(island.channelCount, Add{});
                island.channelOffset = counts.islandChannels + channels.before;
                counts.islandChannels += channels.total;
            }
            if (r < runCount) {
                job.output.islands()[counts.islands + r] = island;
            }
        }
        counts.islands += runCount;
    }
    for (unsigned c = threadIdx.x; c < rules.channels; c += kThreads) {
        job.output.islandChannels(counts)[c] = c;
    }
    if (threadIdx.x == 0) {
        job.totals->counts = counts;
        *job.hostCounts = counts;
    }
}

/// For truncated islands. A warp for each island lists the crystals that it keeps.
__global__ void __launch_bounds__(kThreads) listCrystals(const __grid_constant__ Job job) {
    const Counts counts = job.totals->counts;
    const unsigned channels = job.rules.channels;
    const unsigned lane = threadIdx.x % kWarp;
    for (unsigned i = ((blockIdx.x * kThreads) + threadIdx.x) / kWarp; i < counts.islands;
         i += gridDim.x * kWarps) {
        const std::uint8_t* kept = job.kept + (((std::size_t{i} * 2) + 1) * channels);
        std::uint32_t* list = job.output.islandChannels(counts) + job.output.islands()[i].channelOffset;
        for (unsigned first = 0; first < channels; first += kWarp) {
            const bool keep = first + lane < channels && kept[first + lane] != 0;
            const unsigned keeping = __ballot_sync(kAllLanes, keep ? 1 : 0);
            if (keep) {
                list[__popc(keeping & ((1U << lane) - 1))] = first + lane;
            }
            list += __popc(keeping);
        }
    }
}

/// Copies the islands' samples, and rounds the Q-sum. The work is shared out by output position, so one island as
/// long as the fill costs no more than many short ones.
__global__ void __launch_bounds__(kThreads) gather(const __grid_constant__ Job job) {
    const unsigned thread = (blockIdx.x * kThreads) + threadIdx.x;
    const unsigned threads = gridDim.x * kThreads;
    for (unsigned bin = thread; bin < job.rules.sumBins; bin += threads) {
        job.output.qSum()[bin] = job.rules.qBin(bin, job.rawSums[bin], job.totals->pedestalSum);
        job.rawSums[bin] = 0;
    }

    const Counts counts = job.totals->counts;
    const Island* __restrict__ islands = job.output.islands();
    const std::uint32_t* __restrict__ channels = job.output.islandChannels(counts);
    std::int16_t* __restrict__ samples = job.output.islandSamples(counts);
    const unsigned share = ((counts.islandSamples / threads) + 1) * kWarp;
    const unsigned begin = thread / kWarp * share;
    const unsigned end = min(begin + share, counts.islandSamples);
    if (begin >= end) {
        return;
    }
    unsigned index = 0;
    for (unsigned past = counts.islands; past - index > 1;) {
        const unsigned middle = (index + past) / 2;
        (islands[middle].sampleOffset <= begin ? index : past) = middle;
    }
    Island island = islands[index];
    for (unsigned at = begin + (threadIdx.x % kWarp); at < end; at += kWarp) {
        while (at - island.sampleOffset >= island.length * island.channelCount) {
            island = islands[++index];
        }
        const unsigned within = at - island.sampleOffset;
        const std::int16_t* source =
            job.sources[channels[island.channelOffset + (within / island.length)]].samples;
        samples[at] = source == nullptr ? std::int16_t{0} : source[island.firstSample + (within % island.length)];
    }
}

}  // namespace

void addRuns(const Job& job, unsigned multiprocessors, cuda::Graph& graph) {
    graph.add(findRuns, job.rules.markSets(), kThreads, job);
    if (job.rules.form == IslandForm::Truncated) {
        graph.add(chooseCrystals, 4 * multiprocessors, kChooseThreads, job);
    }
}

void addIslands(const Job& job, unsigned multiprocessors, cuda::Graph& graph) {
    graph.add(placeIslands, 1, kThreads, job);
    if (job.rules.form == IslandForm::Truncated) {
        graph.add(listCrystals, (multiprocessors / 4) + 1, kThreads, job);
    }
    graph.add(gather, multiprocessors, kThreads, job);
}

}  // namespace beambench::calo::gpu
