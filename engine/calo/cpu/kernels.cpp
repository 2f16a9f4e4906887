#include "engine/calo/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/calo/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace beambench::calo::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kWordBytes = kWordSamples * sizeof(std::int16_t);
constexpr std::size_t kPrefetchBytes = 2048;

/// The cache that a prefetch fills, as __builtin_prefetch numbers them. The scan uses the second level, which
/// is mostly a few per cent quicker for it. readOnly() gains nothing from that, and uses the first.
constexpr int kFirstLevel = 3;
constexpr int kSecondLevel = 2;

/// A prefetch past the end of the data is harmless, but a pointer there is not allowed.
template <int Level = kSecondLevel>
HWY_INLINE void prefetchAhead(const void* at, std::size_t bytes, std::size_t distance) {
    for (std::size_t offset = 0; offset < bytes; offset += kCacheLine) {
        const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(at) + distance + offset;
        __builtin_prefetch(reinterpret_cast<const char*>(address), 0, Level);  // NOLINT(performance-no-int-to-ptr)
    }
}

/// Samples that do not begin at a cache line end in one more line, which the loops' own prefetches miss.
HWY_INLINE void prefetchLastLine(const std::int16_t* samples, std::size_t count) {
    prefetchAhead(samples, 1, (count * sizeof(std::int16_t)) - 1);
}

HWY_INLINE std::int32_t sumOf(std::span<const std::int16_t> samples) {
    return std::accumulate(samples.begin(), samples.end(), 0);
}

HWY_INLINE void addToSums(const Pass& pass, std::size_t begin, std::size_t end) {
    for (std::size_t t = begin; t < end; ++t) {
        pass.sums[t] = static_cast<std::int16_t>(pass.sums[t] + pass.samples[t]);
    }
}

#if HWY_TARGET == HWY_SCALAR

bool scanWord(const Pass& pass, std::size_t first) {
    addToSums(pass, first, first + kWordSamples);
    return true;
}

template <std::uint32_t Loads>
std::size_t addWholeBins(const Binning& /*binning*/, std::size_t done) {
    return done;
}

template <class Bin>
bool addWordNarrowly(const std::int16_t* /*samples*/, std::int16_t /*base*/, Bin* /*bins*/) {
    return false;
}

constexpr std::uint32_t kWidth = 1;

#else

// 256 bits keep up with memory, and hold exactly one bin of the default histogram.
constexpr std::uint32_t kWidth = HWY_MAX_BYTES >= 32 && !HWY_HAVE_SCALABLE ? 16 : 8;
constexpr std::uint32_t kBinsAtOnce = kWidth / 2;
using Narrow = hn::FixedTag<std::int16_t, kWidth>;
using Wide = hn::Repartition<std::int32_t, Narrow>;
using Bytes = hn::Rebind<std::int8_t, Narrow>;
using Samples = hn::Vec<Narrow>;
using Sums = hn::Vec<Wide>;

/// Whether any value of a word lies outside [lowest, highest]. `vectorAt(i)` gives the values from the i-th on,
/// and is called once for each vector.
template <class VectorAt>
HWY_INLINE bool leavesBand(Samples lowest, Samples highest, const VectorAt& vectorAt) {
    Samples least = vectorAt(0);
    Samples most = least;
    for (std::size_t i = kWidth; i < kWordSamples; i += kWidth) {
        const Samples values = vectorAt(i);
        least = hn::Min(least, values);
        most = hn::Max(most, values);
    }
    return !hn::AllFalse(Narrow(), hn::Or(hn::Lt(least, lowest), hn::Gt(most, highest)));
}

/// Adds the word that begins at the sample `first` to the sums. Returns whether it needs a closer look.
HWY_INLINE bool scanWord(const Pass& pass, std::size_t first) {
    const Narrow d;
    return leavesBand(hn::Set(d, pass.quietMin), hn::Set(d, pass.quietMax), [&](std::size_t i) HWY_ATTR {
        const Samples samples = hn::LoadU(d, &pass.samples[first + i]);
        hn::StoreU(hn::Add(hn::LoadU(d, pass.sums + first + i), samples), d, pass.sums + first + i);
        return samples;
    });
}

HWY_INLINE Samples loadBins(const std::int16_t* bins) {
    return hn::LoadU(Narrow(), bins);
}

HWY_INLINE Samples loadBins(const std::int8_t* bins) {
    return hn::PromoteTo(Narrow(), hn::LoadU(Bytes(), bins));
}

HWY_INLINE void storeBins(Samples sums, std::int16_t* bins) {
    hn::StoreU(sums, Narrow(), bins);
}

HWY_INLINE void storeBins(Samples sums, std::int8_t* bins) {
    hn::StoreU(hn::DemoteTo(Bytes(), sums), Bytes(), bins);
}

/// Adds sample - base to the bins of one word, and returns true. If a sum would be too large, it changes nothing.
template <class Bin>
HWY_INLINE bool addWordNarrowly(const std::int16_t* samples, std::int16_t base, Bin* bins) {
    // With at most half of the 16-bit range in a bin, a difference that saturates always gives too large a sum.
    constexpr auto kMost = std::min<std::int16_t>(std::numeric_limits<Bin>::max(), INT16_MAX / 2);
    const Narrow d;
    std::array<std::int16_t, kWordSamples> sums{};
    const auto sumsAt = [&](std::size_t i) HWY_ATTR {
        const Samples excess = hn::SaturatedSub(hn::LoadU(d, samples + i), hn::Set(d, base));
        const Samples sum = hn::SaturatedAdd(excess, loadBins(bins + i));
        hn::StoreU(sum, d, &sums[i]);
        return sum;
    };
    if (HWY_UNLIKELY(leavesBand(hn::Set(d, -kMost), hn::Set(d, kMost), sumsAt))) {
        return false;
    }
    for (std::size_t i = 0; i < kWordSamples; i += kWidth) {
        storeBins(hn::LoadU(d, &sums[i]), bins + i);
    }
    return true;
}

HWY_INLINE Sums weighedPairs(const std::int16_t* at, Samples weights) {
    Sums odd = hn::Zero(Wide());
    const Sums even =
        hn::ReorderWidenMulAccumulate(Wide(), hn::LoadU(Narrow(), at), weights, hn::Zero(Wide()), odd);
    return hn::RearrangeToOddPlusEven(even, odd);
}

/// In each 128-bit block, lane i becomes the sum of that block of the i-th argument.
HWY_INLINE Sums sumFour(Sums a, Sums b, Sums c, Sums d) {
    const hn::Repartition<std::int64_t, Wide> pairs;
    const auto ab =
        hn::BitCast(pairs, hn::Add(hn::InterleaveLower(Wide(), a, b), hn::InterleaveUpper(Wide(), a, b)));
    const auto cd =
        hn::BitCast(pairs, hn::Add(hn::InterleaveLower(Wide(), c, d), hn::InterleaveUpper(Wide(), c, d)));
    return hn::Add(hn::BitCast(Wide(), hn::InterleaveLower(pairs, ab, cd)),
                   hn::BitCast(Wide(), hn::InterleaveUpper(pairs, ab, cd)));
}

/// Fills one vector of bins at a time, from the sample `done` on, which begins a bin. Returns the sample at which
/// it stopped. A bin's last load overlaps the one before it or the next bin, and those samples get the weight 0.
/// `Loads` is the number of loads for a bin if that is known at compile time, and 0 otherwise.
template <std::uint32_t Loads>
std::size_t addWholeBins(const Binning binning, std::size_t done) {
    const std::uint32_t width = binning.width;
    const std::uint32_t wholeLoads = Loads != 0 ? Loads - 1 : (width - 1) / kWidth;
    const std::uint32_t lastLoad = std::max(width, kWidth) - kWidth;
    const std::size_t step = std::size_t{kBinsAtOnce} * width;
    const std::size_t reach = step - width + lastLoad + kWidth;
    const Samples ones = hn::Set(Narrow(), 1);
    const Samples lastWeights =
        hn::IfThenElseZero(hn::AndNot(hn::FirstN(Narrow(), (wholeLoads * kWidth) - lastLoad),
                                      hn::FirstN(Narrow(), std::min(width, kWidth))),
                           ones);

    std::int32_t* bins = binning.bins + ((binning.first + done) / width);
    std::size_t binBytes = 0;
    for (; done + reach <= binning.samples.size(); done += step, bins += kBinsAtOnce) {
        binBytes += kBinsAtOnce * sizeof(std::int32_t);
        prefetchAhead(binning.nextBins, 1, binBytes);
        prefetchAhead(binning.next, step, binning.samples.size() + done);
        const auto partial = [&](std::size_t k) HWY_ATTR {
            const std::int16_t* at = &binning.samples[done + (k * width)];
            Sums sums = weighedPairs(at + lastLoad, lastWeights);
            for (std::size_t i = 0; i < wholeLoads; ++i) {
                sums = hn::Add(sums, weighedPairs(at + (i * kWidth), ones));
            }
            return sums;
        };
        Sums sums = sumFour(partial(0), partial(1), partial(2), partial(3));
        if constexpr (kBinsAtOnce == 8) {
            const Sums upper = sumFour(partial(4), partial(5), partial(6), partial(7));
            sums = hn::Add(hn::ConcatLowerLower(Wide(), upper, sums), hn::ConcatUpperUpper(Wide(), upper, sums));
        }
        hn::StoreU(hn::Add(hn::LoadU(Wide(), bins), sums), Wide(), bins);
    }
    return done;
}

#endif

/// Does scan()'s work, and calls `afterWord` with the number of each whole word while it is in the cache. With
/// each word, it asks the cache for `NextBytes` more of the next samples.
template <std::size_t NextBytes, class AfterWord>
HWY_INLINE std::size_t scanWords(const Pass pass, const AfterWord& afterWord) {
    const auto whole = static_cast<std::uint32_t>(pass.samples.size() / kWordSamples);
    std::size_t alerts = 0;
    for (std::size_t word = 0; word < whole; ++word) {
        prefetchAhead(pass.next, NextBytes, word * NextBytes);
        if (HWY_UNLIKELY(scanWord(pass, word * kWordSamples))) {
            pass.alerts[alerts++] = static_cast<std::uint32_t>(word);
        }
        afterWord(word);
    }
    if (pass.samples.size() % kWordSamples != 0) {
        addToSums(pass, std::size_t{whole} * kWordSamples, pass.samples.size());
        pass.alerts[alerts++] = whole;
    }
    return alerts;
}

std::size_t scan(const Pass& pass) {
    return scanWords<kWordBytes / 2>(pass, [](std::size_t /*word*/) {});
}

template <class Bin, class NextBin>
Listed scanAndAddTo(const Pass pass, const NarrowBinning binning, Bin* bins, const NextBin* nextBins) {
    std::size_t overflows = 0;
    const std::size_t alerts = scanWords<kWordBytes>(pass, [&](std::size_t word) HWY_ATTR {
        const std::size_t first = word * kWordSamples;
        prefetchAhead(nextBins, kWordSamples * sizeof(NextBin), first * sizeof(NextBin));
        if (!addWordNarrowly(&pass.samples[first], binning.base, bins + first)) {
            binning.overflows[overflows++] = static_cast<std::uint32_t>(word);
        }
    });
    prefetchLastLine(pass.next, pass.samples.size());
    if (pass.samples.size() % kWordSamples != 0) {
        binning.overflows[overflows++] = static_cast<std::uint32_t>(pass.samples.size() / kWordSamples);
    }
    return {alerts, overflows};
}

Listed scanAndAddNarrowly(const Pass& pass, const NarrowBinning& binning) {
    return std::visit([&](auto* bins, const auto* next) { return scanAndAddTo(pass, binning, bins, next); },
                      binning.bins, binning.nextBins);
}

// The compiler vectorises the plain loops below, for each instruction set.

void addToBins(const Binning& binning) {
    const std::span<const std::int16_t> samples = binning.samples;
    const std::size_t width = binning.width;
    std::int32_t* bin = binning.bins + (binning.first / width);
    if (width == 1) {
        std::ranges::transform(samples, std::span(bin, samples.size()), bin, std::plus());
        return;
    }
    prefetchAhead(binning.nextBins, 1, 0);
    prefetchLastLine(binning.next, samples.size());
    std::size_t done = std::min((width - (binning.first % width)) % width, samples.size());
    *bin += sumOf(samples.first(done));
    done = width <= kWidth ? addWholeBins<1>(binning, done)
                           : (width <= std::size_t{2} * kWidth ? addWholeBins<2>(binning, done)
                                                               : addWholeBins<0>(binning, done));
    for (bin = binning.bins + ((binning.first + done) / width); done < samples.size(); done += width) {
        const std::size_t count = std::min(width, samples.size() - done);
        prefetchAhead(binning.next, count, samples.size() + done);
        *bin++ += sumOf(samples.subspan(done, count));
    }
}

template <class Bin>
void addWordWidely(const Overflow word, Bin* HWY_RESTRICT bins) {
    for (std::size_t i = 0; i < word.samples.size(); ++i) {
        word.wideBins[i] = wrappingSum(word.wideBins[i], std::exchange(bins[i], 0) + word.samples[i] - word.base);
    }
}

void addWidely(std::span<const Overflow> overflows) {
    // The wide bins are not in the cache, so those of this many words are fetched at once.
    constexpr std::size_t kAhead = 16;
    for (std::size_t i = 0, fetched = 0; i < overflows.size(); ++i) {
        for (; fetched < std::min(i + kAhead, overflows.size()); ++fetched) {
            prefetchAhead(overflows[fetched].wideBins, kWordSamples * sizeof(std::int32_t), 0);
        }
        std::visit([&](auto* bins) { addWordWidely(overflows[i], bins); }, overflows[i].bins);
    }
}

Extremes extremesOf(std::span<const std::int16_t> samples) {
    std::int16_t least = INT16_MAX;
    std::int16_t most = INT16_MIN;
    for (const std::int16_t sample : samples) {
        least = std::min(least, sample);
        most = std::max(most, sample);
    }
    return {least, most};
}

void widen(std::span<const std::int16_t> samples, std::int32_t base, std::int16_t* HWY_RESTRICT sums,
           std::int32_t* HWY_RESTRICT wideSums) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const std::int32_t excess = samples[i] - base;
        sums[i] = static_cast<std::int16_t>(sums[i] - excess);
        wideSums[i] += excess;
    }
}

template <class IsMarked>
HWY_INLINE std::uint64_t marksWhere(std::size_t count, const IsMarked& isMarked) {
    std::array<std::uint8_t, kWordSamples> flags{};
    for (std::size_t i = 0; i < count; ++i) {
        flags[i] = isMarked(i) ? 1 : 0;
    }
    // The product gathers the lowest bits of eight bytes in its highest byte.
    std::uint64_t marks = 0;
    for (unsigned shift = 0; const std::uint64_t eight : std::bit_cast<std::array<std::uint64_t, 8>>(flags)) {
        marks |= (eight * 0x0102040810204080U) >> 56 << std::exchange(shift, shift + 8);
    }
    return marks;
}

std::uint64_t marksOf(std::span<const std::int16_t> values, std::int32_t sign, std::int32_t cut) {
    return marksWhere(values.size(), [&](std::size_t i) { return sign * values[i] > cut; });
}

std::uint64_t marksOfSums(const std::int16_t* sums, const std::int32_t* wideSums, std::int32_t sign,
                          std::int32_t cut) {
    return marksWhere(kWordSamples, [&](std::size_t i) { return sign * (sums[i] + wideSums[i]) > cut; });
}

std::uint64_t readOnly(std::span<const std::byte> bytes) {
    const hn::ScalableTag<std::uint64_t> d;
    const std::size_t lanes = hn::Lanes(d);
    const auto* words = reinterpret_cast<const std::uint64_t*>(bytes.data());
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    for (std::size_t i = 0; i + (4 * lanes) <= bytes.size() / sizeof(std::uint64_t); i += 4 * lanes) {
        prefetchAhead<kFirstLevel>(words + i, 4 * lanes * sizeof(std::uint64_t), kPrefetchBytes);
        even = hn::Xor(even, hn::Xor(hn::LoadU(d, words + i), hn::LoadU(d, words + i + lanes)));
        odd = hn::Xor(odd, hn::Xor(hn::LoadU(d, words + i + (2 * lanes)), hn::LoadU(d, words + i + (3 * lanes))));
    }
    // This takes the maximum, since GCC would add AVX-512's lanes as signed numbers, which overflow.
    return hn::GetLane(hn::MaxOfLanes(d, hn::Xor(even, odd)));
}

std::int64_t target() {
    return HWY_TARGET;
}

}  // namespace
}  // namespace beambench::calo::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace beambench::calo::cpu {

HWY_EXPORT(scan);
HWY_EXPORT(addToBins);
HWY_EXPORT(scanAndAddNarrowly);
HWY_EXPORT(addWidely);
HWY_EXPORT(extremesOf);
HWY_EXPORT(widen);
HWY_EXPORT(marksOf);
HWY_EXPORT(marksOfSums);
HWY_EXPORT(readOnly);
HWY_EXPORT(target);

std::size_t scan(const Pass& pass) {
    return HWY_DYNAMIC_DISPATCH(scan)(pass);
}

void addToBins(const Binning& binning) {
    HWY_DYNAMIC_DISPATCH(addToBins)(binning);
}

Listed scanAndAddNarrowly(const Pass& pass, const NarrowBinning& binning) {
    return HWY_DYNAMIC_DISPATCH(scanAndAddNarrowly)(pass, binning);
}

void addWidely(std::span<const Overflow> overflows) {
    HWY_DYNAMIC_DISPATCH(addWidely)(overflows);
}

Extremes extremesOf(std::span<const std::int16_t> samples) {
    return HWY_DYNAMIC_DISPATCH(extremesOf)(samples);
}

void widen(std::span<const std::int16_t> samples, std::int32_t base, std::int16_t* sums, std::int32_t* wideSums) {
    HWY_DYNAMIC_DISPATCH(widen)(samples, base, sums, wideSums);
}

std::uint64_t marksOf(std::span<const std::int16_t> values, std::int32_t sign, std::int32_t cut) {
    return HWY_DYNAMIC_DISPATCH(marksOf)(values, sign, cut);
}

std::uint64_t marksOfSums(const std::int16_t* sums, const std::int32_t* wideSums, std::int32_t sign,
                          std::int32_t cut) {
    return HWY_DYNAMIC_DISPATCH(marksOfSums)(sums, wideSums, sign, cut);
}

std::uint64_t readOnly(std::span<const std::byte> bytes) {
    return HWY_DYNAMIC_DISPATCH(readOnly)(bytes);
}

std::string instructionSet() {
    return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)());
}

}  // namespace beambench::calo::cpu
#endif
