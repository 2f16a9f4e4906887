#include "bench/constants.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "beambench/errors.hpp"
#include "bench/claim.hpp"
#include "bench/gains.hpp"
#include "bench/settings/derived.hpp"
#include "boards/utca/pulse_shape.hpp"
#include "db/sqlite/masks.hpp"
#include "db/template_file.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

using wire::wfd5::kSampleNs;

void applyInForce(db::Calibrations calibrations, const db::Validity& validity, const db::Conditions& conditions,
                  db::RunConstants& constants) {
    std::set<std::int64_t> used = applyGains(calibrations, validity, conditions, constants);
    const auto apply = [&](std::string_view kind, auto set) {
        const auto inForce = calibrations.inForce(kind, validity);
        for (db::ChannelConstants& channel : constants.channels) {
            if (const auto found = inForce.find(channel.sensor); found != inForce.end()) {
                set(channel, found->second);
                used.insert(found->second.set);
            }
        }
    };

    apply("delay",
          [](db::ChannelConstants& channel, const db::Constant& delay) { channel.delayNs = delay.value; });
    apply("template", [&](db::ChannelConstants& channel, const db::Constant& found) {
        const calo::PulseTemplate shape = found.shape.value_or(calo::PulseTemplate{});
        channel.pulseTemplate = std::ranges::find(constants.templates, shape) - constants.templates.begin();
        if (channel.pulseTemplate == constants.templates.size()) {
            constants.templates.push_back(shape);
        }
    });
    constants.sets.assign(used.begin(), used.end());
}

void applyMasks(const std::vector<db::Mask>& masks, bool emulated, db::RunConstants& constants) {
    for (db::ChannelConstants& channel : constants.channels) {
        channel.masked = channel.masked || std::ranges::any_of(masks, [&](const db::Mask& mask) {
                             return mask.emulated == emulated && mask.sensor == channel.sensor;
                         });
    }
}

/// Gives `shape` to the channels that have none.
void fillIn(const calo::PulseTemplate& shape, db::RunConstants& constants) {
    const std::size_t index = constants.templates.size();
    for (db::ChannelConstants& channel : constants.channels) {
        if (!channel.pulseTemplate) {
            channel.pulseTemplate = index;
            constants.templates.resize(index + 1, shape);
        }
    }
}

}  // namespace

std::string utcTimeOf(const std::string& text) {
    if (const auto time = db::parseUtc(text)) {
        return *time;
    }
    throw InputError(db::describeBadTime(text));
}

Subject emulatedSubject(const Settings& settings) {
    return {.map = channelMapOf(settings), .emulated = true, .sampleNs = kSampleNs};
}

calo::PulseTemplate builtinTemplate() {
    constexpr double kStepNs = 0.125;
    calo::PulseTemplate shape{.step = kStepNs / kSampleNs};
    for (int i = 0; emulator::kPulseStartNs + (i * kStepNs) <= emulator::kPulseEndNs; ++i) {
        shape.values.push_back(std::round(1e6 * emulator::pulseShape(emulator::kPulseStartNs + (i * kStepNs))) /
                               1e6);
    }
    return shape;
}

std::vector<std::string> sensorsOf(const Settings& settings, const Subject& subject) {
    std::string detector = settings.calib.detector.empty() ? subject.detector : settings.calib.detector;
    if (detector.empty()) {
        detector = fmt::format("calo{}", settings.crate.number);
    }
    const bool recorded =
        settings.calib.detector.empty() && subject.recorded.channels.size() == subject.map.size();
    std::vector<std::string> sensors;
    for (const wire::Cable& cable : subject.map) {
        const std::string usual = recorded ? subject.recorded.channels[sensors.size()].sensor
                                           : fmt::format("{}:x{}y{}", detector, cable.x, cable.y);
        sensors.push_back(cable.sensor.empty() ? usual : cable.sensor);
    }
    return sensors;
}

bool usesRecorded(const Settings& settings, const Subject& subject) {
    return settings.calib.use == CalibrationUse::Auto && subject.recorded.channels.size() == subject.map.size();
}

void leaveOutTemplates(const std::vector<std::uint32_t>& misfits, db::RunConstants& constants) {
    constants.misfits = misfits;
    for (const std::uint32_t c : misfits) {
        constants.channels.at(c).pulseTemplate.reset();
    }
    if (std::ranges::none_of(constants.channels,
                             [](const db::ChannelConstants& own) { return own.pulseTemplate.has_value(); })) {
        constants.templates.clear();
    }
}

db::RunConstants constantsFor(const Settings& settings, const Subject& subject, db::Database* database) {
    db::RunConstants constants;
    if (usesRecorded(settings, subject)) {
        constants = subject.recorded;
    } else {
        for (const std::string& sensor : sensorsOf(settings, subject)) {
            constants.channels.push_back({sensor, settings.calib.nominalGain});
        }
        if (database != nullptr && settings.calib.use != CalibrationUse::None) {
            // Without a supply to read, the bias is the one that the settings give, if they do.
            db::Conditions conditions = subject.conditions;
            if (!conditions.biasVolts && settings.supply.hasVolts()) {
                conditions.biasVolts = settings.supply.biasVolts();
            }
            applyInForce(db::Calibrations(*database),
                         {settings.calib.tag, subject.emulated,
                          subject.unixNs != 0 ? db::utcText(subject.unixNs) : db::utcNow()},
                         conditions, constants);
        }
        if (database != nullptr) {
            applyMasks(db::Masks(*database).all(), subject.emulated, constants);
        }
        applyMasks(settings.masks, subject.emulated, constants);
    }
    if (const std::string& named = settings.pulses.shape; !named.empty()) {
        constants.templates = {named == kBuiltinTemplate ? builtinTemplate() : db::readTemplateFile(named)};
        for (db::ChannelConstants& channel : constants.channels) {
            channel.pulseTemplate = 0;
        }
    } else if (!usesRecorded(settings, subject) && subject.scale.bits == wire::wfd5::kAdcBits &&
               subject.sampleNs.value_or(kSampleNs) == kSampleNs) {
        fillIn(builtinTemplate(), constants);
    }
    return constants;
}

calo::Config withTemplates(calo::Config config, const Settings& settings, const db::RunConstants& constants,
                           const db::SampleScale& scale) {
    if (settings.pulses.fit == Switch::On) {
        config.templates = constants.templates;
        config.pulseThreshold = std::clamp(settings.pulses.threshold / scale.step, 1e-3, 1e9);
        for (std::size_t c = 0; c < config.channels.size(); ++c) {
            config.channels[c].pulseTemplate = constants.channels.at(c).pulseTemplate;
        }
    }
    return config;
}

calo::Clusterer makeClusterer(const Settings& settings, const Subject& subject,
                              const db::RunConstants& constants) {
    const double sampleNs = subject.sampleNs.value_or(kSampleNs);
    std::vector<calo::Crystal> crystals;
    for (const wire::Cable& cable : subject.map) {
        const db::ChannelConstants& channel = constants.channels.at(crystals.size());
        crystals.push_back({cable.x, cable.y, channel.gain / subject.scale.step, channel.delayNs / sampleNs});
    }
    return {std::move(crystals), settings.pulses.clusterNs / sampleNs};
}

std::string loginName() {
    return userName(getuid());
}

db::CalibrationSet beginSet(std::string_view kind, const Settings& settings, const Provenance& provenance,
                            bool emulated, std::int64_t dataUnixNs) {
    return {.kind = std::string(kind),
            .tag = settings.calib.tag,
            .author = provenance.author.empty() ? loginName() : provenance.author,
            .comment = provenance.comment,
            .emulated = emulated,
            .validFrom = provenance.validFrom.empty() ? db::utcText(dataUnixNs) : utcTimeOf(provenance.validFrom),
            .validUntil =
                provenance.validUntil.empty() ? std::nullopt : std::optional(utcTimeOf(provenance.validUntil))};
}

}  // namespace beambench::bench
