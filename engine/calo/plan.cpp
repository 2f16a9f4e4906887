#include "engine/calo/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>

#include "beambench/errors.hpp"

namespace beambench::calo {
namespace {

constexpr double kMaxThreshold = 1e9;

void requireRange(std::string_view what, std::uint64_t value, std::uint64_t most) {
    if (value < 1 || value > most) {
        throw InputError(fmt::format("{} must be from 1 to {}, not {}", what, most, value));
    }
}

std::int64_t scaleThreshold(double threshold, std::uint32_t window) {
    if (!std::isfinite(threshold) || std::abs(threshold) > kMaxThreshold) {
        throw InputError(fmt::format("a threshold must be within {:g} of 0, not {}", kMaxThreshold, threshold));
    }
    return static_cast<std::int64_t>(std::floor(threshold * window));
}

void validate(const Config& config) {
    requireRange("the number of channels", config.channels.size(), kMaxChannels);
    requireRange("the samples of a fill, over all channels,", config.channels.size() * config.samples,
                 kMaxFillSamples);
    requireRange("calo.pedestal_samples, which cannot exceed the record's length,", config.pedestalSamples,
                 std::min(config.samples, kMaxGroupSamples));
    requireRange("calo.sum_decimation", config.sumDecimation, kMaxGroupSamples);
    requireRange("calo.histogram_decimation", config.histogramDecimation, kMaxGroupSamples);
    requireRange("calo.histogram_flush", config.histogramFlush, UINT32_MAX);
    requireRange("the depth", config.maxDepth, 64);
    if (config.maskBegin > config.maskEnd) {
        throw InputError(
            fmt::format("calo.mask_begin ({}) is after calo.mask_end ({})", config.maskBegin, config.maskEnd));
    }
    if (config.adcMin >= config.adcMax) {
        throw InputError(fmt::format("the ADC's range, {} to {}, is empty", config.adcMin, config.adcMax));
    }
    for (std::size_t c = 0; c < config.channels.size() && config.thresholdOn == ThresholdOn::Sum; ++c) {
        if (config.polarityOf(c) != config.polarityOf(0)) {
            throw InputError(
                fmt::format("the pulses of channels 0 and {} go opposite ways, and would cancel in their sum: set "
                            "calo.threshold_on to \"any\"",
                            c));
        }
    }
    if (config.thresholdOn == ThresholdOn::Sum && config.islandForm == IslandForm::PerCrystal) {
        throw InputError(
            "per-crystal islands need each crystal's own threshold: set calo.threshold_on to \"any\"");
    }
}

std::uint32_t groups(std::uint32_t samples, std::uint32_t size) {
    return (samples + size - 1) / size;
}

}  // namespace

Plan::Plan(const Config& config) {
    validate(config);
    pulses = PulsePlan(config);
    rules = {.channels = static_cast<std::uint32_t>(config.channels.size()),
             .samples = config.samples,
             .pedestalSamples = config.pedestalSamples,
             .presamples = std::min(config.presamples, config.samples),
             .postsamples = std::min(config.postsamples, config.samples),
             .maskBegin = config.maskBegin,
             .maskEnd = config.maskEnd,
             .sumDecimation = config.sumDecimation,
             .sumBins = groups(config.samples, config.sumDecimation),
             .histogramDecimation = config.histogramDecimation,
             .histogramBins = groups(config.samples, config.histogramDecimation),
             .sumSign = signOf(config.polarityOf(0)),
             .adcMin = config.adcMin,
             .adcMax = config.adcMax,
             .scaledSumThreshold = scaleThreshold(config.threshold, config.pedestalSamples),
             .thresholdOn = config.thresholdOn,
             .form = config.islandForm};
    maxIslandsPerSet = groups(rules.samples, rules.presamples + rules.postsamples + 2);
    // The sum of 65536 samples of 16 bits just fits 32 bits.
    flushEvery = std::min(config.histogramFlush, kMaxGroupSamples / config.histogramDecimation);

    std::multimap<std::pair<std::int64_t, std::int64_t>, std::uint32_t> byPosition;
    for (std::uint32_t c = 0; c < rules.channels; ++c) {
        const Channel& channel = config.channels[c];
        channels.push_back({scaleThreshold(channel.threshold.value_or(config.threshold), config.pedestalSamples),
                            channel.masked, static_cast<std::int16_t>(signOf(config.polarityOf(c)))});
        byPosition.emplace(std::pair{channel.x, channel.y}, c);
    }
    for (const Channel& channel : config.channels) {
        neighbourBegin.push_back(static_cast<std::uint32_t>(neighbours.size()));
        for (std::int64_t step = 0; step < 9 && rules.form == IslandForm::Truncated; ++step) {
            const auto [first, last] =
                byPosition.equal_range({channel.x + (step % 3) - 1, channel.y + (step / 3) - 1});
            std::for_each(first, last, [&](const auto& entry) { neighbours.push_back(entry.second); });
        }
    }
    neighbourBegin.push_back(static_cast<std::uint32_t>(neighbours.size()));
}

void Plan::checkShape(const Fill& fill) const {
    if (fill.channels.size() != rules.channels) {
        throw InputError(fmt::format("a fill has {} channels, not {}", fill.channels.size(), rules.channels));
    }
    for (std::size_t c = 0; c < fill.channels.size(); ++c) {
        if (const std::size_t size = fill.channels[c].size(); size != 0 && size != rules.samples) {
            throw InputError(fmt::format("channel {} has {} samples, not {}", c, size, rules.samples));
        }
    }
}

}  // namespace beambench::calo
