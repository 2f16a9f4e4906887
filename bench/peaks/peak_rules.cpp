#include "bench/peaks/peak_rules.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"

namespace beambench::bench {
namespace {

void requireSuitable(const PeakChoices& choices, const peaks::Rules& rules, std::size_t channel,
                     std::uint32_t samples) {
    const auto require = [&](bool holds, std::string_view cause) {
        if (!holds) {
            throw InputError(fmt::format("the peaks of channel {} cannot be measured: {}", channel, cause));
        }
    };
    require(rules.fraction > 0, "its fraction must be above 0");
    require(rules.longSamples > 0 && rules.riseSamples > 0,
            "its long_samples and rise_samples must be at least 1");
    if (rules.gate == peaks::Gate::Trigger) {
        require(choices.triggerSample >= 0 && rules.triggerSample < samples,
                fmt::format("the gate \"trigger\" needs peaks.trigger_sample, from 0 to {}", samples - 1));
    }
    if (rules.filter == peaks::Filter::Trapezoid) {
        require(rules.gate == peaks::Gate::Stretch, "the trapezoidal filter works only with the gate \"stretch\"");
        require(
            (2ULL * rules.riseSamples) + rules.flatSamples <= samples,
            fmt::format("the trapezoid, of twice peaks.rise_samples and once peaks.flat_samples, is longer than "
                        "the record's {} samples",
                        samples));
        require(rules.decaySamples >= 0,
                "the trapezoidal filter needs peaks.decay_samples, the preamplifier's decay time. `process` finds "
                "it in a recording with steps that pass calo.threshold");
    }
}

}  // namespace

std::vector<PeakChoices> peakChoicesOf(const Settings& settings, std::size_t channels) {
    std::vector<PeakChoices> all;
    const PeakChoices usual = settings.sections.get<PeakSettings>().usual;
    for (const ChannelSettings& own :
         settingsOfChannels(settings.sections.named<ChannelSettings>(), settings.crate.number, channels)) {
        all.emplace_back(usual).take(own.peaks);
    }
    return all;
}

std::vector<peaks::Rules> peakRulesOf(const Settings& settings, const calo::Config& config,
                                      const Detector& detector, const db::RunConstants& constants) {
    const auto samplesOr = [](std::int64_t given, std::uint32_t usual) {
        return given >= 0 ? static_cast<std::uint32_t>(given) : usual;
    };
    std::vector<peaks::Rules> all;
    for (const PeakChoices& own : peakChoicesOf(settings, config.channels.size())) {
        const std::size_t c = all.size();
        const db::ChannelConstants found =
            c < constants.channels.size() ? constants.channels[c] : db::ChannelConstants();
        const double foundThreshold = settings.hasDefaultThreshold() ? found.peakThreshold.value_or(-1) : -1;
        const double threshold = own.threshold >= 0 ? own.threshold : foundThreshold;
        all.push_back({.threshold = threshold >= 0 ? threshold / detector.scaleOf(c).step
                                                   : config.channels[c].threshold.value_or(config.threshold),
                       .fraction = own.fraction,
                       .gate = static_cast<peaks::Gate>(own.gate),
                       .presamples = samplesOr(own.presamples, config.presamples),
                       .postsamples = samplesOr(own.postsamples, config.postsamples),
                       .shortSamples = samplesOr(own.shortSamples, 0),
                       .longSamples = samplesOr(own.longSamples, 0),
                       .triggerSample = samplesOr(own.triggerSample, 0),
                       .filter = static_cast<peaks::Filter>(own.filter),
                       .riseSamples = samplesOr(own.riseSamples, 0),
                       .flatSamples = samplesOr(own.flatSamples, 0),
                       .decaySamples = own.decaySamples >= 0 ? own.decaySamples : found.decaySamples.value_or(-1),
                       .maskBegin = config.maskBegin,
                       .maskEnd = config.maskEnd,
                       .adcMin = config.adcMin,
                       .adcMax = config.adcMax});
        requireSuitable(own, all.back(), c, config.samples);
    }
    return all;
}

std::string methodOf(bool ofCharge, const peaks::Rules& rules, const db::ChannelDescription& channel,
                     const db::SampleScale& scale) {
    std::string method =
        fmt::format("{}, in {}", ofCharge ? "charge" : "height", channel.scaleWithin(scale).unitName());
    if (ofCharge && channel.sampleNs) {
        method += fmt::format(", samples of {:.3g} ns", *channel.sampleNs);
    }
    if (rules.filter == peaks::Filter::Trapezoid) {
        return method + fmt::format(", trapezoid of {} and {} samples", rules.riseSamples, rules.flatSamples);
    }
    const bool isStretch = rules.gate == peaks::Gate::Stretch;
    const char* fixed = rules.gate == peaks::Gate::Peak ? "peak" : "trigger";
    return method + (ofCharge ? fmt::format(", gate from {} before the {} to {} after", rules.presamples,
                                            isStretch ? "stretch" : fixed,
                                            isStretch ? rules.postsamples : rules.longSamples)
                              : "");
}

std::string chargeUnitOf(const std::string& heightUnit, bool hasPeriod) {
    return heightUnit + (hasPeriod ? " x ns" : " x samples");
}

}  // namespace beambench::bench
