#include "engine/calo/cpu/kernels.hpp"

#include <algorithm>

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/calo/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
#include <hwy/cache_control.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace beambench::calo::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// How far the vector loops got.
struct Progress {
    std::uint32_t samples = 0;
    std::size_t alerts = 0;
};

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kPrefetchBytes = 2048;

/// A prefetch past the end of the data is harmless, but a pointer there is not allowed.
HWY_INLINE void prefetchAhead(const void* at, std::size_t bytes, std::size_t distance) {
    for (std::size_t offset = 0; offset < bytes; offset += kCacheLine) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        hwy::Prefetch(reinterpret_cast<const char*>(reinterpret_cast<std::uintptr_t>(at) + distance + offset));
    }
}

#if HWY_TARGET == HWY_SCALAR

Progress scanVectors(const Pass& /*pass*/) {
    return {};
}

#else

// 256 bits keep up with memory, and hold exactly one bin of the default histogram.
constexpr std::uint32_t kWidth = HWY_MAX_BYTES >= 32 && !HWY_HAVE_SCALABLE ? 16 : 8;
constexpr std::uint32_t kBinsAtOnce = kWidth / 2;
using Narrow = hn::FixedTag<std::int16_t, kWidth>;
using Wide = hn::Repartition<std::int32_t, Narrow>;
using Samples = hn::Vec<Narrow>;
using Sums = hn::Vec<Wide>;

HWY_INLINE bool isQuiet(const Pass& pass, Samples least, Samples most) {
    const Narrow d;
    return hn::AllFalse(d,
                        hn::Or(hn::Lt(least, hn::Set(d, pass.quietMin)), hn::Gt(most, hn::Set(d, pass.quietMax))));
}

HWY_INLINE void addTo(std::int32_t* bins, Sums sums) {
    hn::StoreU(hn::Add(hn::LoadU(Wide(), bins), sums), Wide(), bins);
}

HWY_INLINE Sums weighedPairs(const std::int16_t* at, Samples weights, Samples& least, Samples& most) {
    const Samples samples = hn::LoadU(Narrow(), at);
    least = hn::Min(least, samples);
    most = hn::Max(most, samples);
    Sums odd = hn::Zero(Wide());
    const Sums even = hn::ReorderWidenMulAccumulate(Wide(), samples, weights, hn::Zero(Wide()), odd);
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

/// Fills one vector of bins at a time. A bin's last load may run into the next bin, whose samples then get the
/// weight 0. `Fixed` is the decimation if it is known at compile time, and 0 otherwise.
template <std::uint32_t Fixed>
Progress scanBins(const Pass pass) {
    const std::uint32_t decimation = Fixed != 0 ? Fixed : pass.decimation;
    const std::uint32_t lastLoad = (decimation - 1) / kWidth * kWidth;
    const std::uint32_t step = kBinsAtOnce * decimation;
    const std::uint32_t reach = step - decimation + lastLoad + kWidth;
    const Samples ones = hn::Set(Narrow(), 1);
    const Samples lastWeights = hn::IfThenElseZero(hn::FirstN(Narrow(), decimation - lastLoad), ones);

    Progress done;
    for (std::size_t bin = 0; done.samples + reach <= pass.samples.size(); bin += kBinsAtOnce) {
        const std::int16_t* first = pass.samples.data() + done.samples;
        prefetchAhead(first, std::size_t{step} * sizeof(std::int16_t), kPrefetchBytes);
        prefetchAhead(pass.histogram + bin, 1, kPrefetchBytes / 4);
        Samples least = hn::LoadU(Narrow(), first);
        Samples most = least;
        const auto partial = [&](std::size_t k) HWY_ATTR {
            const std::int16_t* at = first + (k * decimation);
            Sums sums = weighedPairs(at + lastLoad, lastWeights, least, most);
            for (std::uint32_t i = 0; i < lastLoad; i += kWidth) {
                sums = hn::Add(sums, weighedPairs(at + i, ones, least, most));
            }
            return sums;
        };
        Sums sums = sumFour(partial(0), partial(1), partial(2), partial(3));
        if constexpr (kBinsAtOnce == 8) {
            const Sums upper = sumFour(partial(4), partial(5), partial(6), partial(7));
            sums = hn::Add(hn::ConcatLowerLower(Wide(), upper, sums), hn::ConcatUpperUpper(Wide(), upper, sums));
        }
        addTo(pass.histogram + bin, sums);
        addTo(pass.shared + bin, sums);
        if (HWY_UNLIKELY(!isQuiet(pass, least, most))) {
            pass.alerts[done.alerts++] = {done.samples, done.samples + step};
        }
        done.samples += step;
    }
    return done;
}

Progress scanUndecimated(const Pass pass) {
    constexpr std::uint32_t kStep = 64;
    const hn::Half<Narrow> half;
    Progress done;
    for (; done.samples + kStep <= pass.samples.size(); done.samples += kStep) {
        prefetchAhead(&pass.samples[done.samples], kStep * sizeof(std::int16_t), kPrefetchBytes);
        prefetchAhead(pass.histogram + done.samples, kStep * sizeof(std::int32_t), kPrefetchBytes);
        Samples least = hn::LoadU(Narrow(), &pass.samples[done.samples]);
        Samples most = least;
        for (std::uint32_t i = done.samples; i < done.samples + kStep; i += kWidth) {
            const Samples samples = hn::LoadU(Narrow(), &pass.samples[i]);
            least = hn::Min(least, samples);
            most = hn::Max(most, samples);
            const Sums lower = hn::PromoteTo(Wide(), hn::LowerHalf(half, samples));
            const Sums upper = hn::PromoteTo(Wide(), hn::UpperHalf(half, samples));
            for (std::int32_t* bins : {pass.histogram, pass.shared}) {
                addTo(bins + i, lower);
                addTo(bins + i + kBinsAtOnce, upper);
            }
        }
        if (HWY_UNLIKELY(!isQuiet(pass, least, most))) {
            pass.alerts[done.alerts++] = {done.samples, done.samples + kStep};
        }
    }
    return done;
}

Progress scanVectors(const Pass& pass) {
    if (pass.decimation == 1) {
        return scanUndecimated(pass);
    }
    return pass.decimation == 16 ? scanBins<16>(pass) : scanBins<0>(pass);
}

#endif

std::size_t scan(const Pass& pass) {
    Progress done = scanVectors(pass);
    const auto size = static_cast<std::uint32_t>(pass.samples.size());
    if (done.samples < size) {
        pass.alerts[done.alerts++] = {done.samples, size};
    }
    for (std::uint32_t t = done.samples; t < size; ++t) {
        pass.histogram[t / pass.decimation] += pass.samples[t];
        pass.shared[t / pass.decimation] += pass.samples[t];
    }
    return done.alerts;
}

void addSamples(std::span<const std::int16_t> samples, std::int32_t* sums) {
    const hn::ScalableTag<std::int32_t> wide;
    const hn::Rebind<std::int16_t, decltype(wide)> narrow;
    std::size_t i = 0;
    for (; i + hn::Lanes(wide) <= samples.size(); i += hn::Lanes(wide)) {
        const auto widened = hn::PromoteTo(wide, hn::LoadU(narrow, &samples[i]));
        hn::StoreU(hn::Add(hn::LoadU(wide, sums + i), widened), wide, sums + i);
    }
    for (; i < samples.size(); ++i) {
        sums[i] += samples[i];
    }
}

std::uint64_t readOnly(std::span<const std::byte> bytes) {
    const hn::ScalableTag<std::uint64_t> d;
    const std::size_t lanes = hn::Lanes(d);
    const auto* words = reinterpret_cast<const std::uint64_t*>(bytes.data());
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    for (std::size_t i = 0; i + (4 * lanes) <= bytes.size() / sizeof(std::uint64_t); i += 4 * lanes) {
        prefetchAhead(words + i, 4 * lanes * sizeof(std::uint64_t), kPrefetchBytes);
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
HWY_EXPORT(addSamples);
HWY_EXPORT(readOnly);
HWY_EXPORT(target);

std::size_t scan(const Pass& pass) {
    return HWY_DYNAMIC_DISPATCH(scan)(pass);
}

void addSamples(std::span<const std::int16_t> samples, std::int32_t* sums) {
    HWY_DYNAMIC_DISPATCH(addSamples)(samples, sums);
}

std::uint64_t readOnly(std::span<const std::byte> bytes) {
    return HWY_DYNAMIC_DISPATCH(readOnly)(bytes);
}

std::string instructionSet() {
    return hwy::TargetName(HWY_DYNAMIC_DISPATCH(target)());
}

}  // namespace beambench::calo::cpu
#endif
