// The kernels that read the samples. Channels are only 8-byte aligned, so a thread owns four sample times and
// walks through the channels: a warp reads 256 adjacent bytes, and sums over channels never leave the registers.

#include "engine/calo/cuda/binners.hpp"
#include "engine/calo/cuda/kernels.hpp"
#include "engine/cuda/launch_bounds.hpp"

namespace beambench::calo::gpu {
namespace {

constexpr unsigned kPedestalThreads = 512;
constexpr unsigned kScanThreads = 128;
constexpr unsigned kResidentScans = cuda::blocksThatFit(9, kScanThreads, cuda::kCompiledCapability);

__device__ std::uint32_t twice(std::int32_t sample) {
    return static_cast<std::uint16_t>(sample) * 0x10001U;
}

/// Sets the range in which a channel's samples neither saturate nor pass its threshold.
__device__ void setQuietRange(const Rules& rules, Source& source) {
    const bool marks = rules.thresholdOn == ThresholdOn::AnyCrystal;
    const std::int32_t least =
        max(max(rules.adcMin + 1, marks && source.sign < 0 ? -source.cut : INT16_MIN), INT16_MIN);
    const std::int32_t most =
        min(min(rules.adcMax - 1, marks && source.sign > 0 ? source.cut : INT16_MAX), INT16_MAX);
    source.quiet = least <= most ? uint2{twice(least), twice(most)} : uint2{twice(1), twice(0)};
}

__global__ void __launch_bounds__(kPedestalThreads) pedestals(const __grid_constant__ Job job) {
    __shared__ std::int64_t allSum;
    __shared__ std::int64_t unmaskedSum;
    const Rules& rules = job.rules;
    if (threadIdx.x == 0) {
        allSum = 0;
        unmaskedSum = 0;
        *job.pulses.counters = {};
        job.totals->mostRuns = 0;
    }
    if (threadIdx.x == kPedestalThreads - 1) {
        job.totals->histogram = *job.hostHistogram;
    }
    // The pointers are in host memory, so they are all fetched over the bus at once.
    for (unsigned c = threadIdx.x; c < rules.channels; c += kPedestalThreads) {
        job.sources[c] = {job.hostPointers[c],
                          {0, 0},
                          kNever,
                          static_cast<std::uint16_t>(job.channelRules[c].masked),
                          job.channelRules[c].sign};
    }
    __syncthreads();

    constexpr unsigned kLanes = 8;  // the lanes that share one channel
    const unsigned lane = threadIdx.x % kLanes;
    for (unsigned first = 0; first < rules.channels; first += kPedestalThreads / kLanes) {
        const unsigned c = first + (threadIdx.x / kLanes);
        const std::int16_t* samples = c < rules.channels ? job.sources[c].samples : nullptr;
        const std::int32_t sign = c < rules.channels ? job.sources[c].sign : 1;
        std::int64_t sum = 0;
        std::int64_t squares = 0;
        std::int32_t highest = INT32_MIN;
#pragma unroll 8
        for (unsigned t = lane; samples != nullptr && t < rules.pedestalSamples; t += kLanes) {
            const std::int32_t sample = samples[t];
            sum += sample;
            squares += std::int64_t{sample} * sample;
            highest = max(highest, sign * sample);
        }
        for (int distance = kLanes / 2; distance > 0; distance /= 2) {
            sum += __shfl_xor_sync(kAllLanes, sum, distance);
            squares += __shfl_xor_sync(kAllLanes, squares, distance);
            highest = max(highest, __shfl_xor_sync(kAllLanes, highest, distance));
        }
        if (lane != 0 || c >= rules.channels) {
            continue;
        }
        const std::int32_t cut = rules.cut(sign, job.channelRules[c].scaledThreshold, sum);
        const std::uint32_t flags = highest > cut ? kPulseInPedestal : 0;
        job.output.summaries()[c] = {sum, squares, samples == nullptr ? kAbsent : flags};
        addAtomically(&allSum, sum);
        if (samples != nullptr && !job.channelRules[c].masked) {
            job.sources[c].cut = cut;
            addAtomically(&unmaskedSum, sum);
        }
        if (samples != nullptr) {
            setQuietRange(rules, job.sources[c]);
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        job.totals->pedestalSum = allSum;
        job.totals->sumCut = rules.cut(rules.sumSign, rules.scaledSumThreshold, unmaskedSum);
    }
}

/// One thread's part of the scan. `Whole` says that all its block's samples are inside the fill.
template <class HistogramBinner, bool Whole>
class Scanner {
public:
    __device__ Scanner(const Job& job, std::uint32_t first)
        : job_(job),
          first_(first),
          inside_(Whole ? kOwned : min(kOwned, job.rules.samples - min(first, job.rules.samples))) {}

    __device__ void run() {
        const Rules& rules = job_.rules;
        const HistogramBinner binner(first_, rules.samples, rules.histogramDecimation);
        Batch batch{.bins = job_.totals->histogram, .binsInChannel = rules.histogramBins};
        // NOLINTNEXTLINE(bugprone-implicit-widening-of-multiplication-result): it fits 32 bits
        for (unsigned c = 0; c < rules.channels; c += kBatch, batch.bins += kBatch * rules.histogramBins) {
            batch.channels = rules.channels - c;
            const bool isQuiet = take(job_.sources + c, batch);
            binner.add(batch);
            for (unsigned k = 0; !isQuiet && inside_ > 0 && k < min(kBatch, batch.channels); ++k) {
                examine(c + k);
            }
        }
        if (rules.thresholdOn == ThresholdOn::Sum) {
            markSums();
        }
        Binner(first_, rules.samples, rules.sumDecimation).add(job_.rawSums, sums_);
    }

private:
    [[nodiscard]] __device__ uint2 load(const std::int16_t* samples) const {
        uint2 packed{0, 0};
        if (samples != nullptr && inside_ == kOwned) {
            packed = __ldcs(reinterpret_cast<const uint2*>(samples + first_));
        }
#pragma unroll
        for (unsigned i = 0; i + 1 < kOwned; ++i) {
            if (samples != nullptr && inside_ < kOwned && i < inside_) {
                (i < 2 ? packed.x : packed.y) |= unsigned{static_cast<std::uint16_t>(samples[first_ + i])}
                                                 << (i % 2 * 16);
            }
        }
        return packed;
    }

    /// Loads a batch and adds it to the sums. Returns whether all its samples are in their quiet ranges. It has no
    /// branches, so that the work on its channels overlaps.
    __device__ bool take(const Source* sources, Batch& batch) {
        constexpr int kLow = 0x0001;
        constexpr int kHigh = 0x0100;
#pragma unroll
        for (unsigned k = 0; k < kBatch; ++k) {
            batch.packed[k] = load(sources[k].samples);
        }
        unsigned loud = 0;
#pragma unroll
        for (unsigned k = 0; k < kBatch; ++k) {
            const uint2 packed = batch.packed[k];
            sums_ = {{__dp2a_lo(static_cast<int>(packed.x), kLow, sums_.at[0]),
                      __dp2a_lo(static_cast<int>(packed.x), kHigh, sums_.at[1]),
                      __dp2a_lo(static_cast<int>(packed.y), kLow, sums_.at[2]),
                      __dp2a_lo(static_cast<int>(packed.y), kHigh, sums_.at[3])}};
            const uint2 quiet = __ldg(&sources[k].quiet);
            loud |= (__vimin3_s16x2(packed.x, packed.y, quiet.x) ^ quiet.x) |
                    (__vimax3_s16x2(packed.x, packed.y, quiet.y) ^ quiet.y);
        }
        return loud == 0;
    }

    __device__ void examine(unsigned c) const {
        const Rules& rules = job_.rules;
        const Source& channel = job_.sources[c];
        const Four values = unpack(load(channel.samples));
        bool saturated = false;
#pragma unroll
        for (unsigned i = 0; i < kOwned; ++i) {
            saturated |= i < inside_ && rules.isSaturated(values.at[i]);
        }
        if (saturated && channel.samples != nullptr) {
            atomicOr(&job_.output.summaries()[c].flags, kSaturated);
        }
        if (rules.thresholdOn == ThresholdOn::AnyCrystal) {
            mark(rules.form == IslandForm::PerCrystal ? c : 0, values, channel.sign, channel.cut);
        }
    }

    __device__ void markSums() const {
        Four unmasked = sums_;
        for (unsigned c = 0; c < job_.rules.channels; ++c) {
            if (const Source& channel = job_.sources[c]; channel.masked != 0) {
                const Four values = unpack(load(channel.samples));
                for (unsigned i = 0; i < kOwned; ++i) {
                    unmasked.at[i] -= values.at[i];
                }
            }
        }
        mark(0, unmasked, job_.rules.sumSign, job_.totals->sumCut);
    }

    __device__ void mark(unsigned set, const Four& values, std::int32_t sign, std::int32_t cut) const {
        unsigned bits = 0;
#pragma unroll
        for (unsigned i = 0; i < kOwned; ++i) {
            bits |= i < inside_ && sign * values.at[i] > cut && !job_.rules.isMaskedTime(first_ + i) ? 1U << i : 0;
        }
        if (bits != 0) {
            atomicOr(&job_.marks[(set * job_.wordsPerSet) + (first_ / kMarksPerWord)],
                     bits << (first_ % kMarksPerWord));
        }
    }

    const Job& job_;
    std::uint32_t first_;
    unsigned inside_;
    Four sums_{};
};

template <class HistogramBinner>
__global__ void __launch_bounds__(kScanThreads, kResidentScans) scan(const __grid_constant__ Job job) {
    const std::uint32_t first = ((blockIdx.x * kScanThreads) + threadIdx.x) * kOwned;
    if ((blockIdx.x + 1) * kScanThreads * kOwned <= job.rules.samples) {
        Scanner<HistogramBinner, true>(job, first).run();
    } else {
        Scanner<HistogramBinner, false>(job, first).run();
    }
}

}  // namespace

void addScan(const Job& job, cuda::Graph& graph) {
    const std::uint32_t width = job.rules.histogramDecimation;
    auto* kernel = width >= kOwned ? scan<WideBinner> : scan<Binner>;
    if (width == 1 || width == 16) {
        kernel = width == 1 ? scan<SampleBinner> : scan<SixteenBinner>;
    }
    graph.add(pedestals, 1, kPedestalThreads, job);
    // The other kernels are short, and those of earlier fills should not have to wait for this one.
    graph.add(kernel, ((job.rules.samples - 1) / (kScanThreads * kOwned)) + 1, kScanThreads, job,
              cuda::Priority::Low);
}

}  // namespace beambench::calo::gpu
