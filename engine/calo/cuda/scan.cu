// The kernels that read the samples. Channels are only 8-byte aligned, so a thread owns four sample times and
// walks through the channels: a warp reads 256 adjacent bytes, and sums over channels never leave the registers.

#include "engine/calo/cuda/kernels.hpp"
#include "engine/cuda/launch_bounds.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::calo::gpu {
namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFFU;
constexpr unsigned kPedestalThreads = 512;
constexpr unsigned kScanThreads = 128;
constexpr unsigned kResidentScans = cuda::blocksThatFit(10, kScanThreads, cuda::kCompiledCapability);
constexpr unsigned kOwned = 4;
/// The number of channels that are loaded together.
constexpr unsigned kBatch = 6;

/// How a thread's samples fall into histogram bins.
enum class Binning : std::uint8_t {
    Each,     ///< each sample has a bin of its own
    Sixteen,  ///< the default: the 16 samples of four lanes make a bin
    Wide,     ///< no two bins end among one thread's samples
    Any,
};

__device__ void addAtomically(std::int64_t* target, std::int64_t value) {
    atomicAdd(reinterpret_cast<unsigned long long*>(target), static_cast<unsigned long long>(value));
}

__device__ void addAtomically(std::int32_t* target, std::int32_t value) {
    atomicAdd(target, value);
}

__global__ void __launch_bounds__(kPedestalThreads) pedestals(const Job job) {
    __shared__ std::int64_t allSum;
    __shared__ std::int64_t unmaskedSum;
    const Rules& rules = job.rules;
    if (threadIdx.x == 0) {
        allSum = 0;
        unmaskedSum = 0;
    }
    // The pointers are in host memory, so they are all fetched over the bus at once.
    for (unsigned c = threadIdx.x; c < rules.channels; c += kPedestalThreads) {
        job.sources[c] = {job.hostPointers[c], kNever, static_cast<std::uint16_t>(job.channelRules[c].masked),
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
#pragma unroll 4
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
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        job.totals->pedestalSum = allSum;
        job.totals->sumCut = rules.cut(rules.sumSign, rules.scaledSumThreshold, unmaskedSum);
    }
}

/// A thread's four values, which stay in registers because every index is a constant after unrolling.
struct Four {
    std::int32_t at[kOwned];  // NOLINT(*-avoid-c-arrays): std::array is not for device code
};

__device__ Four unpack(uint2 packed) {
    return {{static_cast<std::int16_t>(packed.x), static_cast<std::int32_t>(packed.x) >> 16,
             static_cast<std::int16_t>(packed.y), static_cast<std::int32_t>(packed.y) >> 16}};
}

/// Adds a warp's 128 values to bins of any width. Wherever a bin ends, the warp's running sum is added to that bin
/// and taken from the next, so no lane needs to know where its bin began.
class Binner {
public:
    __device__ Binner(std::uint32_t first, std::uint32_t samples, std::uint32_t width) : firstBin_(first / width) {
        for (unsigned i = 0; i < kOwned; ++i) {
            const std::uint32_t next = first + i + 1;
            if (next == samples || (next < samples && next % (kWarp * kOwned) == 0)) {
                closes_ |= 1U << i;
            } else if (next < samples && next % width == 0) {
                closes_ |= 1U << i;
                carries_ |= 1U << i;
            }
        }
    }

    template <class Bin>
    __device__ void add(Bin* bins, const Four& values) const {
        const Bin own = Bin{values.at[0]} + values.at[1] + values.at[2] + values.at[3];
        Bin running = own;
        for (unsigned distance = 1; distance < kWarp; distance *= 2) {
            const Bin before = __shfl_up_sync(kAllLanes, running, distance);
            running += threadIdx.x % kWarp >= distance ? before : 0;
        }
        running -= own;
        Bin* bin = bins + firstBin_;
#pragma unroll
        for (unsigned i = 0; i < kOwned; ++i) {
            running += values.at[i];
            if ((closes_ >> i & 1U) != 0) {
                addAtomically(bin++, running);
            }
            if ((carries_ >> i & 1U) != 0) {
                addAtomically(bin, -running);
            }
        }
    }

private:
    std::uint32_t firstBin_;
    unsigned closes_ = 0;
    unsigned carries_ = 0;
};

/// Adds a warp's 128 values to bins that are at least as wide as a thread's four. Each of the warp's first lanes
/// adds to one bin, so that all its additions go to the memory together.
class WideBinner {
public:
    __device__ WideBinner(std::uint32_t first, std::uint32_t width) {
        const unsigned lane = threadIdx.x % kWarp;
        const std::uint32_t warpFirst = first - (lane * kOwned);
        bin_ = (warpFirst / width) + lane;
        hasBin_ = bin_ * width < warpFirst + (kWarp * kOwned);
        const std::uint32_t end = min((bin_ + 1) * width, warpFirst + (kWarp * kOwned)) - warpFirst;
        source_ = static_cast<int>((end - 1) / kOwned);
        endsWarp_ = end == kWarp * kOwned;
        const std::uint32_t before = min(width - (first % width), kOwned);
        late_ = before == kOwned ? 0 : 0x01010101 << (8 * before);
    }

    __device__ void add(std::int32_t* bins, uint2 packed) const {
        const auto weighed = [&](int weights) {
            return __dp2a_hi(static_cast<int>(packed.y), weights,
                             __dp2a_lo(static_cast<int>(packed.x), weights, 0));
        };
        std::int32_t running = weighed(0x01010101);
        for (unsigned distance = 1; distance < kWarp; distance *= 2) {
            const std::int32_t before = __shfl_up_sync(kAllLanes, running, distance);
            running += threadIdx.x % kWarp >= distance ? before : 0;
        }
        const std::int32_t all = __shfl_sync(kAllLanes, running, kWarp - 1);
        const std::int32_t toBinsEnd = __shfl_sync(kAllLanes, running - weighed(late_), source_);
        const std::int32_t toEnd = endsWarp_ ? all : toBinsEnd;
        const std::int32_t toBegin = __shfl_up_sync(kAllLanes, toEnd, 1);
        if (hasBin_) {
            addAtomically(bins + bin_, toEnd - (threadIdx.x % kWarp == 0 ? 0 : toBegin));
        }
    }

private:
    std::uint32_t bin_;
    int source_;  ///< the lane among whose samples this lane's bin ends
    int late_;    ///< a byte for each of this lane's samples, which is 1 if a bin has ended before it in this lane
    bool hasBin_;
    bool endsWarp_;
};

/// One thread's part of the scan. `Whole` says that all its warp's samples are inside the fill.
template <Binning How, bool Whole>
class Scanner {
public:
    __device__ Scanner(const Job& job, std::uint32_t first)
        : job_(job),
          first_(first),
          inside_(Whole ? kOwned : min(kOwned, job.rules.samples - min(first, job.rules.samples))),
          binner_(first, job.rules.samples, job.rules.histogramDecimation),
          wideBinner_(first, job.rules.histogramDecimation) {
        for (unsigned i = 0; i < inside_; ++i) {
            mayMark_ |= job.rules.isMaskedTime(first + i) ? 0 : 1U << i;
        }
    }

    __device__ void run() {
        const Rules& rules = job_.rules;
        for (unsigned batch = 0; batch < rules.channels; batch += kBatch) {
            uint2 packed[kBatch];  // NOLINT(*-avoid-c-arrays)
#pragma unroll
            for (unsigned k = 0; k < kBatch; ++k) {
                packed[k] = load(batch + k < rules.channels ? source(batch + k).samples : nullptr);
            }
#pragma unroll
            for (unsigned k = 0; k < kBatch; ++k) {
                if (batch + k < rules.channels) {
                    take(batch + k, packed[k]);
                }
            }
        }
        if (rules.thresholdOn == ThresholdOn::Sum) {
            Four unmasked = sums_;
            for (unsigned c = 0; c < rules.channels; ++c) {
                if (const Source channel = source(c); channel.masked != 0) {
                    const Four values = unpack(load(channel.samples));
                    for (unsigned i = 0; i < kOwned; ++i) {
                        unmasked.at[i] -= values.at[i];
                    }
                }
            }
            mark(0, unmasked, rules.sumSign, job_.totals->sumCut);
        }
        Binner(first_, rules.samples, rules.sumDecimation).add(job_.rawSums, sums_);
    }

private:
    [[nodiscard]] __device__ Source source(unsigned c) const {
        const uint4 words = __ldg(reinterpret_cast<const uint4*>(job_.sources + c));
        Source channel;
        memcpy(&channel, &words, sizeof channel);
        return channel;
    }

    [[nodiscard]] __device__ uint2 load(const std::int16_t* samples) const {
        if (samples == nullptr) {
            return {0, 0};
        }
        if (Whole) {
            return __ldcs(reinterpret_cast<const uint2*>(samples + first_));
        }
        std::uint64_t word = 0;
        for (unsigned i = 0; i < inside_; ++i) {
            word |= std::uint64_t{static_cast<std::uint16_t>(samples[first_ + i])} << (16 * i);
        }
        return {static_cast<unsigned>(word), static_cast<unsigned>(word >> 32)};
    }

    __device__ void take(unsigned c, uint2 packed) {
        const Four values = unpack(packed);
        const Rules& rules = job_.rules;
        for (unsigned i = 0; i < kOwned; ++i) {
            sums_.at[i] += values.at[i];
        }
        const Source channel = source(c);
        const std::int32_t least = min(min(values.at[0], values.at[1]), min(values.at[2], values.at[3]));
        const std::int32_t most = max(max(values.at[0], values.at[1]), max(values.at[2], values.at[3]));
        if (least <= rules.adcMin || most >= rules.adcMax || (channel.sign > 0 ? most : -least) > channel.cut) {
            examine(c, channel, values);
        }
        addToHistogram(job_.histogram + (std::size_t{c} * rules.histogramBins), packed);
    }

    __device__ void examine(unsigned c, const Source& channel, const Four& values) const {
        const Rules& rules = job_.rules;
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

    __device__ void mark(unsigned set, const Four& values, std::int32_t sign, std::int32_t cut) const {
        unsigned bits = 0;
#pragma unroll
        for (unsigned i = 0; i < kOwned; ++i) {
            bits |= sign * values.at[i] > cut ? 1U << i : 0;
        }
        if ((bits & mayMark_) != 0) {
            atomicOr(&job_.marks[(set * job_.wordsPerSet) + (first_ / kMarksPerWord)],
                     (bits & mayMark_) << (first_ % kMarksPerWord));
        }
    }

    __device__ void addToHistogram(std::int32_t* bins, uint2 packed) const {
        const Four values = unpack(packed);
        if constexpr (How == Binning::Each && Whole) {
            auto* target = reinterpret_cast<int4*>(bins + first_);
            const int4 old = __ldcs(target);
            __stcs(target,
                   int4{old.x + values.at[0], old.y + values.at[1], old.z + values.at[2], old.w + values.at[3]});
        } else if constexpr (How == Binning::Sixteen && Whole) {
            std::int32_t sum = values.at[0] + values.at[1] + values.at[2] + values.at[3];
            sum += __shfl_xor_sync(kAllLanes, sum, 1);
            sum += __shfl_xor_sync(kAllLanes, sum, 2);
            if (threadIdx.x % 4 == 0) {
                addAtomically(bins + (first_ / 16), sum);
            }
        } else if constexpr (How == Binning::Wide && Whole) {
            wideBinner_.add(bins, packed);
        } else {
            binner_.add(bins, values);
        }
    }

    const Job& job_;
    std::uint32_t first_;
    unsigned inside_;
    unsigned mayMark_ = 0;
    Binner binner_;
    WideBinner wideBinner_;
    Four sums_{};
};

template <Binning How>
__global__ void __launch_bounds__(kScanThreads, kResidentScans) scan(const __grid_constant__ Job job) {
    const std::uint32_t first = ((blockIdx.x * kScanThreads) + threadIdx.x) * kOwned;
    const std::uint32_t warpFirst = first - (threadIdx.x % kWarp * kOwned);
    if (warpFirst + (kWarp * kOwned) <= job.rules.samples) {
        Scanner<How, true>(job, first).run();
    } else if (warpFirst < job.rules.samples) {
        Scanner<How, false>(job, first).run();
    }
}

}  // namespace

void launchPedestals(const Job& job, cudaStream_t stream) {
    pedestals<<<1, kPedestalThreads, 0, stream>>>(job);
    cuda::check(cudaGetLastError(), "launching the pedestals");
}

void launchScan(const Job& job, cudaStream_t stream) {
    const unsigned blocks = ((job.rules.samples - 1) / (kScanThreads * kOwned)) + 1;
    if (job.rules.histogramDecimation == 16) {
        scan<Binning::Sixteen><<<blocks, kScanThreads, 0, stream>>>(job);
    } else if (job.rules.histogramDecimation == 1 && job.rules.samples % kOwned == 0) {
        scan<Binning::Each><<<blocks, kScanThreads, 0, stream>>>(job);
    } else if (job.rules.histogramDecimation >= kOwned) {
        scan<Binning::Wide><<<blocks, kScanThreads, 0, stream>>>(job);
    } else {
        scan<Binning::Any><<<blocks, kScanThreads, 0, stream>>>(job);
    }
    cuda::check(cudaGetLastError(), "launching the scan");
}

}  // namespace beambench::calo::gpu
