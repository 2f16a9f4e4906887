#include "bench/multicrate/front_end_settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "beambench/errors.hpp"
#include "bench/settings/schema.hpp"

namespace beambench::bench::net {
namespace {

constexpr std::array kHarmlessTexts{"aie.faults",
                                    "calib.detector",
                                    "calib.tag",
                                    "emulator.defects",
                                    "emulator.faults",
                                    "experiment.masked_channels",
                                    "experiment.thresholds",
                                    "record.name"};
/// These settings are addresses, but a run must tell its front ends which crates to read.
constexpr std::array kCrateTexts{"crate.amc13",           "crate.link",     "crate.wfd5", "experiment.amc13",
                                 "experiment.front_ends", "experiment.link"};

}  // namespace

std::optional<bool> takesText(std::string_view key) {
    Settings settings;
    const std::vector<Field> fields = fieldsOf(settings);
    const auto field = std::ranges::find(fields, key, &Field::key);
    if (field == fields.end()) {
        return std::nullopt;
    }
    return std::holds_alternative<std::string*>(field->target) ||
           std::holds_alternative<std::vector<std::string>*>(field->target);
}

bool isHarmlessText(std::string_view key) {
    return std::ranges::count(kHarmlessTexts, key) > 0;
}

Settings frontEndSettings(const db::SettingList& run, const Settings& host) {
    const Settings wanted = loadSettings({}, assignmentsOf(run));
    Settings settings = host;
    for (const auto& [key, value] : listSettings(wanted)) {
        const bool isHosts =
            key.starts_with("network.") || key.starts_with("pipeline.") || key == "experiment.gpus" ||
            (takesText(key) == true && !isHarmlessText(key) && std::ranges::count(kCrateTexts, key) == 0);
        if (!isHosts) {
            applyAssignment(settings, fmt::format("{}={}", key, value));
        }
    }
    // Without keys the run is our own user's, on this host. With keys it may be anybody's.
    const auto chooseFile = [&](std::string_view key, const std::string& runs, std::string& file) {
        if (runs.empty() || (file.empty() && host.network.keys.empty())) {
            file = runs;
        } else if (file.empty()) {
            throw InputError(fmt::format(
                "the run has a file in {0}, but cannot choose a path on this host: set {0} for this front end too",
                key));
        }
    };
    chooseFile("crate.channel_map", wanted.crate.channelMap, settings.crate.channelMap);
    if (wanted.pulses.shape == kBuiltinTemplate) {
        settings.pulses.shape = kBuiltinTemplate;
    } else {
        chooseFile("pulses.template", wanted.pulses.shape, settings.pulses.shape);
    }
    return settings;
}

}  // namespace beambench::bench::net
