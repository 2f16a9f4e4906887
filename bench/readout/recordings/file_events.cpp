#include "bench/readout/recordings/file_events.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "beambench/errors.hpp"
#include "bench/readout/recordings/pretrigger.hpp"
#include "bench/support/log.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

double lowestThreshold(const Settings::Calo& wanted) {
    return wanted.thresholds.empty() ? wanted.engine.threshold : std::ranges::min(wanted.thresholds);
}

/// The default threshold is in ADC counts, and samples in volts never reach it. For such a file, this returns a
/// threshold from its noise.
std::optional<double> thresholdFromNoise(const Settings& settings, const db::FillReader& file) {
    constexpr double kSigmas = 6;
    constexpr double kFewestSteps = 16;
    const db::WaveformContent& content = file.content();
    // One wild sample inflates neither of these two measures of the range.
    const double range = std::max(content.spread.pairMost - content.spread.pairLeast,
                                  content.spread.areWhole() ? 0 : INT16_MAX * file.scale().step);
    const bool areCounts =
        content.traits.adcBits != 0 || (content.traits.unit.empty() && content.spread.areWhole());
    if (!settings.hasDefaultThreshold() || areCounts || range > settings.calo.engine.threshold ||
        content.spread.least >= content.spread.most) {
        return std::nullopt;
    }
    // An oscilloscope's noise may be smaller than one ADC step, but its baseline still flickers by a whole step.
    double threshold =
        std::max(kFewestSteps * file.scale().step,
                 std::min(2.5 * content.spread.leastStep, (content.spread.most - content.spread.least) / 10));
    for (const auto& [number, channel] : content.channels) {
        threshold = std::max(threshold, kSigmas * channel.noise());
    }
    return wire::parseNumber<double>(fmt::format("{:.2g}", threshold));
}

/// Refuses a file whose samples are rounded so coarsely that the rounding would decide which pulses pass the
/// threshold.
void requireFineSteps(const std::string& name, const db::FillReader& file, double threshold) {
    constexpr double kFewestSteps = 4;
    const db::SampleSpread& spread = file.content().spread;
    const db::SampleScale& scale = file.scale();
    const bool rounds = scale.step > spread.leastStep && scale.step > std::exp2(spread.lowestBit);
    if (!scale.isPlain() && rounds && threshold != 0 && kFewestSteps * scale.step > std::abs(threshold)) {
        throw InputError(fmt::format(
            "{}: has samples from {:.4g} to {:.4g}, so 16 bits hold them only in steps of {:.4g}, which is too "
            "coarse for a threshold of {}. Clip the largest samples, or set calo.threshold to {:.4g} or more",
            name, spread.least, spread.most, scale.step, threshold, (kFewestSteps + 1) * scale.step));
    }
}

std::vector<std::string> warningsFor(const Settings::Calo& wanted, const db::FillReader& file, double threshold) {
    const db::WaveformContent& content = file.content();
    std::vector<std::string> warnings;
    if (content.shortest < content.samples) {
        warnings.push_back(
            fmt::format("has waveforms of {} to {} samples; the shorter ones are filled up with their pedestal",
                        content.shortest, content.samples));
    }
    if (content.hits != 0) {
        warnings.push_back(fmt::format("has {} hits without a waveform, which are left out", content.hits));
    }
    if (content.traits.sampleNs && wanted.sampleNs > 0 && wanted.sampleNs != content.traits.sampleNs) {
        warnings.push_back(fmt::format("has its own sample period of {} ns, so calo.sample_ns is not used",
                                       *content.traits.sampleNs));
    }
    if (threshold >= content.spread.most - content.spread.least) {
        warnings.push_back(fmt::format(
            "has samples from {:.4g} to {:.4g}, so none can pass a threshold of {}: set calo.threshold, in {}",
            content.spread.least, content.spread.most, threshold, file.scale().unitName()));
    }
    return warnings;
}

}  // namespace

void describeWaveformFile(const Settings& settings, const std::string& name, db::FillReader& file,
                          SourceInfo& info) {
    const db::WaveformContent& content = file.content();
    info.map = wire::mapWithoutSlots(content.channels.size());
    info.samples = static_cast<std::uint32_t>(content.samples);
    info.sampleNs =
        content.traits.sampleNs || settings.calo.sampleNs == 0 ? content.traits.sampleNs : settings.calo.sampleNs;
    info.scale = file.scale();
    for (const auto& [number, channel] : content.channels) {
        info.channels.push_back({channel.name, info.scale.step, info.scale.zero, channel.unit, info.sampleNs});
    }
    if (content.samples == 0) {
        return;
    }
    info.largestEventBytes =
        file.fillSamples() * (sizeof(std::int16_t) + (content.traits.hasWidths ? sizeof(float) : 0));
    const std::uint32_t window = settings.calo.engine.pedestalSamples;
    info.pedestalSamples = pedestalWindowFor(settings, name, shortPretriggerOf(file, window));
    file.rewind(info.pedestalSamples.value_or(window));
    info.threshold = thresholdFromNoise(settings, file);
    const double threshold = info.threshold.value_or(lowestThreshold(settings.calo));
    requireFineSteps(name, file, threshold);
    for (const std::string& warning : warningsFor(settings.calo, file, threshold)) {
        logWarning(fmt::format("{} {}", name, warning));
    }
}

RawEvent eventOf(const db::FillReader::Record& record, std::span<const std::int16_t> samples,
                 std::span<std::byte> widths) {
    const auto number = static_cast<std::int64_t>(record.number);
    const std::optional<double>& ns = record.info.timeNs;
    std::ranges::copy(std::as_bytes(record.info.widthsNs).first(widths.size()), widths.begin());
    return {.plain = samples,
            .onlyChannel = record.onlyChannel,
            .info = {.fill = number,
                     .trigger = record.info.trigger.value_or(number),
                     .clock = ns && *ns >= 0 ? static_cast<std::int64_t>(*ns / wire::wfd5::kClockTickNs) : -1,
                     .unixNs = record.info.unixNs},
            .fills = 1,
            .stampNs = ns,
            .widthsNs = {reinterpret_cast<const float*>(widths.data()), widths.size() / sizeof(float)},
            .isClipped = record.info.isClipped,
            .listed = record.info.listed};
}

}  // namespace beambench::bench
