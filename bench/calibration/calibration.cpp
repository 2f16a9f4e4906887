#include "bench/calibration/calibration.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "beambench/errors.hpp"
#include "bench/calibration/energy_scales.hpp"
#include "bench/calibration/gains.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/claim.hpp"
#include "boards/detector/pulse_shape.hpp"
#include "db/sqlite/masks.hpp"
#include "db/template_file.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

/// The built-in template is offered only to data with this range and its sample period.
constexpr std::uint32_t kTemplateAdcBits = 12;

void applyInForce(db::Calibrations calibrations, const db::Validity& validity, const db::Conditions& conditions,
                  db::RunConstants& constants) {
    std::set<std::int64_t> used = applyGains(calibrations, validity, conditions, constants);
    used.merge(applyEnergyScales(calibrations, validity, constants));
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

calo::PulseTemplate builtinTemplate() {
    constexpr double kStepNs = 0.125;
    calo::PulseTemplate shape{.step = kStepNs / kTemplateSampleNs};
    for (int i = 0; emulator::kPulseStartNs + (i * kStepNs) <= emulator::kPulseEndNs; ++i) {
        shape.values.push_back(std::round(1e6 * emulator::pulseShape(emulator::kPulseStartNs + (i * kStepNs))) /
                               1e6);
    }
    return shape;
}

std::vector<std::string> sensorsOf(const Settings::Calib& calib, const Settings::Crate& crate,
                                   const Detector& detector) {
    std::string name = calib.detector.empty() ? detector.detector : calib.detector;
    if (name.empty()) {
        name = crate.detectorName();
    }
    const bool recorded = calib.detector.empty() && detector.recorded.channels.size() == detector.map.size();
    std::vector<std::string> sensors;
    for (const wire::Cable& cable : detector.map) {
        const std::string usual = recorded ? detector.recorded.channels[sensors.size()].sensor
                                           : fmt::format("{}:x{}y{}", name, cable.x, cable.y);
        sensors.push_back(cable.sensor.empty() ? usual : cable.sensor);
    }
    return sensors;
}

bool usesRecorded(const Settings::Calib& calib, const Detector& detector) {
    return calib.use == CalibrationUse::Auto && detector.recorded.channels.size() == detector.map.size();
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

db::RunConstants constantsFor(const Settings& settings, const Detector& detector, db::Database* database) {
    db::RunConstants constants;
    if (usesRecorded(settings.calib, detector)) {
        constants = detector.recorded;
    } else {
        for (const std::string& sensor : sensorsOf(settings.calib, settings.crate, detector)) {
            constants.channels.push_back({sensor, settings.calib.nominalGain});
        }
        if (database != nullptr && settings.calib.use != CalibrationUse::None) {
            // Without a supply to read, the bias is the one that the settings give, if they do.
            db::Conditions conditions = detector.conditions;
            if (!conditions.biasVolts && settings.supply.hasVolts()) {
                conditions.biasVolts = settings.supply.biasVolts();
            }
            applyInForce(db::Calibrations(*database),
                         {settings.calib.tag, detector.emulated,
                          detector.unixNs != 0 ? db::utcText(detector.unixNs) : db::utcNow()},
                         conditions, constants);
        }
        if (database != nullptr) {
            applyMasks(db::Masks(*database).all(), detector.emulated, constants);
        }
        applyMasks(settings.masks, detector.emulated, constants);
    }
    if (const std::string& named = settings.pulses.shape; !named.empty()) {
        constants.templates = {named == kBuiltinTemplate ? builtinTemplate() : db::readTemplateFile(named)};
        for (db::ChannelConstants& channel : constants.channels) {
            channel.pulseTemplate = 0;
        }
    } else if (!usesRecorded(settings.calib, detector) && detector.scale.bits == kTemplateAdcBits &&
               detector.assumedSampleNs() == kTemplateSampleNs) {
        fillIn(builtinTemplate(), constants);
    }
    return constants;
}

std::vector<db::ChannelDescription> describeChannels(const Detector& detector, std::uint32_t crate,
                                                     const std::map<std::string, ChannelSettings>& settings) {
    std::vector<db::ChannelDescription> channels =
        detector.channels.empty() ? db::describeChannels(detector.map.size(), detector.scale, detector.sampleNs)
                                  : detector.channels;
    for (std::size_t c = 0; const ChannelSettings& own : settingsOfChannels(settings, crate, channels.size())) {
        std::string& label = channels[c++].label;
        label = own.label.empty() ? label : own.label;
    }
    return channels;
}

calo::Config withChannelScales(calo::Config config, const Detector& detector) {
    for (std::size_t c = 0; c < config.channels.size(); ++c) {
        if (const double ratio = detector.scale.step / detector.scaleOf(c).step; ratio != 1) {
            config.channels[c].threshold = ratio * config.channels[c].threshold.value_or(config.threshold);
        }
    }
    return config;
}

calo::Config withTemplates(calo::Config config, const Settings::Pulses& pulses, const db::RunConstants& constants,
                           const db::SampleScale& scale) {
    if (pulses.fit == Switch::On) {
        config.templates = constants.templates;
        config.pulseThreshold = std::clamp(pulses.threshold / scale.step, 1e-3, 1e9);
        for (std::size_t c = 0; c < config.channels.size(); ++c) {
            config.channels[c].pulseTemplate = constants.channels.at(c).pulseTemplate;
        }
    }
    return config;
}

calo::Clusterer makeClusterer(const Settings::Pulses& pulses, const Detector& detector,
                              const db::RunConstants& constants) {
    const double sampleNs = detector.assumedSampleNs();
    std::vector<calo::Crystal> crystals;
    for (const wire::Cable& cable : detector.map) {
        const std::size_t c = crystals.size();
        const db::ChannelConstants& channel = constants.channels.at(c);
        // A channel whose record starts later than the first channel's shows its pulses earlier.
        const double laterNs = c < detector.channels.size()
                                   ? detector.channels[c].firstSampleNs - detector.channels[0].firstSampleNs
                                   : 0;
        crystals.push_back(
            {cable.x, cable.y, channel.gain / detector.scaleOf(c).step, (channel.delayNs - laterNs) / sampleNs});
    }
    return {std::move(crystals), pulses.clusterNs / sampleNs};
}

std::string inputName(std::uint32_t boardSerial, unsigned channel) {
    return fmt::format("wfd5-{}:{}", boardSerial, channel);
}

std::string loginName() {
    return userName(getuid());
}

db::CalibrationSet beginSet(std::string_view kind, const Settings::Calib& calib, const Provenance& provenance,
                            bool emulated, std::int64_t dataUnixNs) {
    return {.kind = std::string(kind),
            .tag = calib.tag,
            .author = provenance.author.empty() ? loginName() : provenance.author,
            .comment = provenance.comment,
            .emulated = emulated,
            .validFrom = provenance.validFrom.empty() ? db::utcText(dataUnixNs) : utcTimeOf(provenance.validFrom),
            .validUntil =
                provenance.validUntil.empty() ? std::nullopt : std::optional(utcTimeOf(provenance.validUntil))};
}

}  // namespace beambench::bench
