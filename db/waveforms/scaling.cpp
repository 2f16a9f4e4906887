#include "db/waveforms/scaling.hpp"

#include <algorithm>

#include "drivers/wire/wfd5.hpp"

namespace beambench::db {

namespace {

/// The samples' range without wild samples. A wild sample stands alone, far outside the range that two
/// neighbouring samples reach together. If the file has many such samples, they are its signal and are kept.
SampleSpread withoutWildSamples(const WaveformContent& content) {
    constexpr double kFar = 128;
    constexpr std::uint64_t kRare = 100;
    SampleSpread tame = content.spread;
    const double margin = kFar * std::abs(tame.pairMost - tame.pairLeast);
    const auto isTame = [&](double sample) {
        return sample >= tame.pairLeast - margin && sample <= tame.pairMost + margin;
    };
    const auto least = std::ranges::find_if(content.lowest, isTame);
    const auto most = std::ranges::find_if(content.highest, isTame);
    const auto wild =
        static_cast<std::uint64_t>((least - content.lowest.begin()) + (most - content.highest.begin()));
    if (margin > 0 && least != content.lowest.end() && most != content.highest.end() &&
        wild * kRare <= tame.count) {
        tame.least = std::max(tame.least, *least);
        tame.most = std::min(tame.most, *most);
    }
    return tame;
}

/// The ADC's number of bits, for a format that does not state it. An ADC shows them when it clips, by a flat top
/// at its last code.
std::uint32_t bitsShown(const WaveformContent& content, bool isUnsigned) {
    constexpr std::size_t kFewestClipped = 4;
    const SampleSpread& spread = content.spread;
    if (content.highest.size() < kFewestClipped) {
        return 16;
    }
    // The second greatest and second least samples are used, so that one wild sample decides nothing.
    const double most = content.highest[1];
    const double least = content.lowest[1];
    if (!isUnsigned && content.traits.unit.empty() && least >= wire::wfd5::kAdcMin &&
        most <= wire::wfd5::kAdcMax) {
        return wire::wfd5::kAdcBits;
    }
    for (const std::uint32_t bits : {10U, 12U, 14U}) {
        const double bottom = isUnsigned ? 0 : -std::exp2(bits - 1);
        const double top = bottom + std::exp2(bits) - 1;
        const bool clipsAtTop = spread.pairMost == top && content.highest[kFewestClipped - 1] == top;
        const bool clipsAtBottom =
            !isUnsigned && spread.pairLeast == bottom && content.lowest[kFewestClipped - 1] == bottom;
        if (least >= bottom && most <= top && (clipsAtTop || clipsAtBottom)) {
            return bits;
        }
    }
    return 16;
}

/// The scale for ADC codes with fractional corrections, as an x742 writes them. The scale ends at the ADC's last
/// code. It starts at the first code, unless the baseline lies there and the corrections carry it below.
SampleScale scaleOfCorrectedCodes(const WaveformContent& content) {
    const double codes = std::exp2(content.traits.adcBits);
    const bool liesLow = std::ranges::any_of(content.channels, [&](const auto& channel) {
        return channel.second.baselines / static_cast<double>(channel.second.waveforms) < codes / 64;
    });
    const double step = codes * (liesLow ? 0x1p-15 : 0x1p-16);
    return {.bits = 16, .step = step, .zero = codes - 1 - (INT16_MAX * step), .unit = content.traits.unit};
}

/// Chooses the step and zero that cover the samples' range. Returns whether they hold every sample exactly.
bool fitRange(const SampleSpread& spread, SampleScale& scale) {
    // Both ends of the scale stay unused, since a sample there counts as saturated.
    constexpr double kSteps = 65530;
    constexpr double kFinestShare = 0x1p-40;
    const double range = spread.most - spread.least;
    const double finest = std::max({range / kSteps, std::abs(spread.most) * kFinestShare, 1e-100});
    scale.step = std::max(std::exp2(std::ceil(std::log2(finest))), spread.areWhole() ? 1.0 : 0.0);
    const bool isExact = scale.step <= std::exp2(spread.lowestBit);
    double origin = 0;
    const double levels = std::round(range / spread.leastStep);
    const bool isGrid = !isExact && levels >= 1 && range / levels >= finest;
    if (isGrid) {
        scale.step = range / levels / std::exp2(std::floor(std::log2(range / levels / finest)));
        origin = spread.least;
    }
    scale.zero = origin + (scale.step * std::round((spread.least + (range / 2) - origin) / scale.step));
    return isExact || isGrid;
}

/// The scale that leaves the samples unchanged. Nothing unless they are whole numbers that fit in 16 bits.
std::optional<SampleScale> plainScale(const WaveformContent& content, const SampleSpread& spread) {
    const WaveformTraits& traits = content.traits;
    const auto isWithin = [&](double least, double most) {
        return spread.areWhole() && spread.least >= least && spread.most <= most;
    };
    const bool isUnsigned = isWithin(0, UINT16_MAX) && (traits.isUnsigned || spread.most > INT16_MAX);
    if (!isUnsigned && (!isWithin(INT16_MIN, INT16_MAX) || (traits.isUnsigned && traits.adcBits != 0))) {
        return std::nullopt;
    }
    return SampleScale{.isUnsigned = isUnsigned,
                       .bits = traits.adcBits != 0 ? traits.adcBits : bitsShown(content, isUnsigned),
                       .unit = traits.unit};
}

}  // namespace

SampleScale scaleFor(const WaveformContent& content) {
    SampleScale scale{.bits = 16, .unit = content.traits.unit};
    if (content.spread.least > content.spread.most) {
        return scale;
    }
    if (const std::optional<SampleScale> plain = plainScale(content, content.spread)) {
        return *plain;
    }
    if (content.traits.adcBits != 0) {
        return scaleOfCorrectedCodes(content);
    }
    if (fitRange(content.spread, scale)) {
        return scale;
    }
    const SampleSpread tame = withoutWildSamples(content);
    fitRange(tame, scale);
    return plainScale(content, tame).value_or(scale);
}

}  // namespace beambench::db
