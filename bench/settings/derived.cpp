#include "bench/settings/derived.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <random>

#include "beambench/errors.hpp"
#include "bench/settings/analysis_settings.hpp"
#include "drivers/wire/fc7.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

/// Applies entries such as "2:30" and "2:30=120" to the channels, if they are for this crate.
void applyToChannels(std::uint32_t ownCrate, std::string_view key, const std::vector<std::string>& entries,
                     bool haveValues, std::vector<calo::Channel>& channels,
                     const std::function<void(calo::Channel&, double)>& apply) {
    for (const std::string_view entry : entries) {
        const std::string_view place = entry.substr(0, haveValues ? entry.find('=') : entry.size());
        const std::size_t colon = std::min(place.find(':'), place.size());
        const auto crate = wire::parseNumber<std::uint32_t>(place.substr(0, colon));
        const auto channel = wire::parseNumber<std::uint32_t>(place.substr(std::min(colon + 1, place.size())));
        const auto value =
            wire::parseNumber<double>(haveValues ? entry.substr(std::min(place.size() + 1, entry.size())) : "0");
        if (!crate || !channel || !value || (*crate == ownCrate && *channel >= channels.size())) {
            throw InputError(fmt::format("{} has '{}': write CRATE:CHANNEL{}, with a channel from 0 to {}", key,
                                         entry, haveValues ? "=THRESHOLD" : "", channels.size() - 1));
        }
        if (*crate == ownCrate) {
            apply(channels[*channel], *value);
        }
    }
}

}  // namespace

std::string withCrateNumber(std::string text, std::uint32_t crate) {
    const std::size_t at = text.find(kCratePlaceholder);
    return at == std::string::npos ? text : text.replace(at, kCratePlaceholder.size(), std::to_string(crate));
}

Settings withSeed(Settings settings) {
    if (settings.seed == kFreshSeed) {
        std::random_device device;
        // The seed has 52 bits, which any JSON reader keeps exactly.
        settings.seed = (std::int64_t{device()} << 20) ^ device();
    }
    return settings;
}

db::LabelledChannelMap labelledMapOf(const Settings::Crate& crate) {
    if (crate.isTracker()) {
        return {.map = wire::strawMap(crate.tracker.stations, crate.tracker.logicBoards)};
    }
    if (crate.channelMap.empty()) {
        return {.map = wire::standardMap(crate.channels)};
    }
    return db::readLabelledChannelMap(withCrateNumber(crate.channelMap, crate.number));
}

wire::ChannelMap channelMapOf(const Settings::Crate& crate) {
    return labelledMapOf(crate).map;
}

utca::CrateSetup crateSetupOf(const Settings::Crate& crate, const Settings::Trigger& trigger) {
    return crateSetupOf(crate, trigger, channelMapOf(crate));
}

utca::CrateSetup crateSetupOf(const Settings::Crate& crate, const Settings::Trigger& trigger,
                              wire::ChannelMap map) {
    using wire::wfd5::kBurstSamples;
    constexpr std::uint32_t kLaserGap = 200;
    if (crate.isTracker()) {
        if (trigger.source == utca::TriggerSource::FrontPanel) {
            throw InputError("a tracker's crate has no front-panel trigger: set trigger.source to ttc or local");
        }
        if (crate.tracker.earliestNs >= crate.tracker.latestNs) {
            throw InputError("tracker.earliest_ns must be less than tracker.latest_ns");
        }
        return {.trigger = trigger.source, .sourceId = crate.number, .trackerSlots = crate.tracker.stations};
    }
    if (trigger.source == utca::TriggerSource::FrontPanel &&
        crate.frontPanelPresamples >= crate.frontPanelSamples) {
        throw InputError("crate.front_panel_presamples must be less than crate.front_panel_samples");
    }
    utca::CrateSetup setup{
        .map = std::move(map),
        .trigger = trigger.source,
        .sourceId = crate.number,
        .muon = {crate.samples / kBurstSamples},
        .laser = {crate.laserSamples / kBurstSamples, crate.laserWaveforms, kLaserGap},
        .pedestal = {crate.pedestalTriggerSamples / kBurstSamples},
        .frontPanel = {crate.frontPanelSamples / kBurstSamples, 0, crate.frontPanelPresamples / 2},
        .bufferFills = crate.bufferFills};
    if (std::ranges::count(setup.map, 0U, &wire::Cable::slot) != 0) {
        throw InputError(fmt::format("{}: a crate's channel map needs the column slot", crate.channelMap));
    }
    setup.validate();
    return setup;
}

void requireRoomBetweenTriggers(const utca::CrateSetup& setup, const emulator::TriggerPattern& pattern) {
    constexpr double kMarginNs = 100;
    const auto require = [](double gapSeconds, const wire::wfd5::Acquisition& before, const char* remedy) {
        if (1e9 * gapSeconds < before.lengthNs() + kMarginNs) {
            throw InputError(
                fmt::format("triggers would come {:.3g} ms apart, but a WFD5 records for {:.3g} ms, and stops if "
                            "it is triggered meanwhile: {}, or record fewer samples",
                            1e3 * gapSeconds, 1e-6 * before.lengthNs(), remedy));
        }
    };
    if (const double busyNs = wire::fc7::kWindowDelayNs + wire::fc7::kWindowNs;
        setup.trackerSlots != 0 && 1e9 * pattern.spacingSeconds() < busyNs) {
        throw InputError(fmt::format(
            "fills would come {:.3g} ms apart, but a tracker needs {:.3g} ms for each: lower trigger.rate_hz, or "
            "raise trigger.spacing_ms",
            1e3 * pattern.spacingSeconds(), 1e-6 * busyNs));
    }
    if (setup.trigger == utca::TriggerSource::FrontPanel || setup.trackerSlots != 0) {
        return;
    }
    require(pattern.spacingSeconds(), setup.muon,
            pattern.spacingMs * pattern.rateHz < 1000 ? "raise trigger.spacing_ms" : "lower trigger.rate_hz");
    if (setup.trigger == utca::TriggerSource::Local) {
        return;
    }
    constexpr const char* kRemedy =
        "lower trigger.rate_hz, since laser and pedestal triggers share the pause between trains";
    if (pattern.laserEvery != 0 || pattern.pedestalEvery != 0) {
        require(pattern.pauseStepSeconds(), setup.muon, kRemedy);
    }
    if (pattern.laserEvery != 0) {
        require(pattern.pauseStepSeconds(), setup.laser, kRemedy);
    }
    if (pattern.pedestalEvery != 0) {
        require(pattern.pauseStepSeconds(), setup.pedestal, kRemedy);
    }
}

instruments::PulseTrain pulseTrainOf(const Settings::Pulser& pulser, calo::Polarity polarity, double recordNs) {
    if (pulser.volts > pulser.maxVolts) {
        throw InputError(
            fmt::format("pulses of {} V are above pulser.max_volts, which is {}", pulser.volts, pulser.maxVolts));
    }
    if (pulser.periodNs < 2 * pulser.widthNs || pulser.periodNs * 2 > recordNs) {
        throw InputError(
            "pulser.period_ns must be at least twice pulser.width_ns, and a record (for a crate, crate.samples) "
            "must hold two periods");
    }
    return {signOf(polarity) * pulser.volts, pulser.widthNs, pulser.periodNs};
}

std::vector<emulator::Defect> defectsOf(const Settings::Emulator& emulated, const Settings::Crate& crate) {
    const std::size_t channels = channelMapOf(crate).size();
    std::vector<emulator::Defect> defects;
    if (emulated.defectSeed >= 0) {
        defects = emulator::plantDefects(static_cast<std::uint64_t>(emulated.defectSeed), channels,
                                         wire::wfd5::kAdcBits);
        using enum emulator::Defect::Kind;
        std::erase_if(defects, [&](const emulator::Defect& own) {
            return crate.isTracker() && own.kind != Dead && own.kind != Noisy;
        });
    }
    for (const std::string& text : emulated.defects) {
        defects.push_back(emulator::Defect::parse(text, channels, wire::wfd5::kAdcBits));
    }
    return defects;
}

utca::RetryPolicy retryPolicyOf(const Settings::Crate& crate) {
    return {std::chrono::milliseconds(crate.ipbusTimeoutMs), crate.ipbusAttempts};
}

utca::RetryPolicy lookingPolicyOf(const Settings::Crate& crate) {
    utca::RetryPolicy policy = retryPolicyOf(crate);
    policy.onlyLooks = true;
    return policy;
}

calo::Config engineConfigOf(const Settings& settings, const wire::ChannelMap& map, std::uint32_t samples,
                            const db::SampleScale& scale) {
    calo::Config config = settings.calo.engine;
    const auto inCounts = [&](double threshold) { return std::clamp(threshold / scale.step, -1e9, 1e9); };
    config.samples = samples;
    config.polarity = settings.calo.usualPolarity();
    config.threshold = inCounts(config.threshold);
    config.maxDepth = 1;  // a fill takes far less than the time to the next
    if (!settings.calo.thresholds.empty() && settings.calo.thresholds.size() != map.size()) {
        throw InputError(fmt::format("calo.thresholds has {} values for {} channels",
                                     settings.calo.thresholds.size(), map.size()));
    }
    for (std::size_t c = 0; c < map.size(); ++c) {
        config.channels.push_back({map[c].x, map[c].y,
                                   settings.calo.thresholds.empty()
                                       ? std::nullopt
                                       : std::optional(inCounts(settings.calo.thresholds[c]))});
    }
    for (const std::uint32_t c : settings.calo.maskedChannels) {
        if (c >= map.size()) {
            throw InputError(
                fmt::format("calo.masked_channels has {}, but the channels are 0 to {}", c, map.size() - 1));
        }
        config.channels[c].masked = true;
    }
    applyToChannels(settings.crate.number, "experiment.masked_channels", settings.experiment.maskedChannels, false,
                    config.channels, [](calo::Channel& channel, double /*none*/) { channel.masked = true; });
    applyToChannels(settings.crate.number, "experiment.thresholds", settings.experiment.thresholds, true,
                    config.channels,
                    [&](calo::Channel& channel, double threshold) { channel.threshold = inCounts(threshold); });
    for (std::size_t c = 0; const ChannelSettings& own : settingsOfChannels(
                                settings.sections.named<ChannelSettings>(), settings.crate.number, map.size())) {
        calo::Channel& channel = config.channels[c++];
        channel.threshold = own.peaks.threshold >= 0 ? inCounts(own.peaks.threshold) : channel.threshold;
        if (own.polarity != ChannelSettings::Polarity::Unset) {
            channel.polarity = own.polarity == ChannelSettings::Polarity::Negative ? calo::Polarity::Negative
                                                                                   : calo::Polarity::Positive;
        }
    }
    const std::int32_t codes =
        1 << (settings.calo.adcBits == 0 || !scale.isPlain() ? scale.bits : settings.calo.adcBits);
    config.adcMin = static_cast<std::int16_t>(scale.isUnsigned ? -db::kUnsignedOffset : -codes / 2);
    config.adcMax = static_cast<std::int16_t>(config.adcMin + codes - 1);
    return config;
}

}  // namespace beambench::bench
