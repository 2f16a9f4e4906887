#include "bench/settings/crates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <ranges>
#include <set>

#include "beambench/errors.hpp"
#include "bench/settings/derived.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

void check(const Settings& settings) {
    const Settings::Experiment& own = settings.experiment;
    const auto require = [](bool holds, const char* otherwise) {
        if (!holds) {
            throw InputError(otherwise);
        }
    };
    require(settings.crate.number + own.crates <= 100,
            "crate.number and experiment.crates give a number beyond 99");
    require(!settings.namesDigitizer() || !own.amc13.empty() || !settings.crate.amc13.empty() ||
                !settings.digitizer.address.empty(),
            "the settings give only some of a crate's addresses: also set crate.amc13 or experiment.amc13");
    require((own.amc13.empty() || own.amc13.size() == own.crates) &&
                (own.link.empty() || own.link.size() == own.crates),
            "experiment.amc13 and experiment.link must each be empty, or have an address for every crate");
    require(own.crates == 1 || !own.amc13.empty() || settings.crate.amc13.empty() ||
                settings.crate.amc13.find(kCratePlaceholder) != std::string::npos,
            "crate.amc13 names one crate: put {crate} in it, or list them all in experiment.amc13");
    require(settings.emulator.memoryFills == 0 || (own.frontEnds.empty() && !settings.namesDigitizer()),
            "emulator.memory_fills takes the place of crates and front ends, but the settings name some");
    require(own.crates == 1 || settings.digitizer.address.empty(),
            "digitizer.address names only one device: list crates in experiment.amc13");
    require(own.crates == 1 || settings.calib.detector.empty(), "calib.detector would give all crates one name");
    const std::vector<std::uint32_t>& trackers = settings.crate.tracker.crates;
    require(
        trackers.empty() ||
            (settings.digitizer.kind == Settings::DigitizerChoice().kind && settings.emulator.memoryFills == 0),
        "tracker.crates needs µTCA crates: it cannot go with another digitizer.kind, or emulator.memory_fills");
    require(!settings.crate.isTracker() ||
                std::ranges::all_of(std::views::iota(0U, own.crates),
                                    [&](std::uint32_t later) {
                                        return std::ranges::count(trackers, settings.crate.number + later) != 0;
                                    }),
            "tracker.crates has the first crate, which must be a calorimeter's if any is: give trackers the "
            "highest numbers");
}

/// Constants and masks go by a sensor's name, so no two crates may share one. A map may exist only on its front
/// end.
void requireOwnSensors(const std::vector<Settings>& crates) {
    std::set<std::string> names;
    for (const Settings& crate : crates) {
        if (std::error_code absent; !std::filesystem::exists(crate.crate.channelMap, absent)) {
            continue;
        }
        for (const wire::Cable& cable : channelMapOf(crate.crate)) {
            if (!cable.sensor.empty() && !names.insert(cable.sensor).second) {
                throw InputError(fmt::format(
                    "the sensor {} is in two crates: give each a map of its own, with {} in crate.channel_map",
                    cable.sensor, kCratePlaceholder));
            }
        }
    }
}

std::vector<std::uint32_t> parseRange(const std::string& text, const std::vector<std::uint32_t>& all) {
    const std::size_t dash = text.find('-');
    const std::uint32_t first = wire::parseNumber<std::uint32_t>(text.substr(0, dash)).value_or(UINT32_MAX);
    const std::uint32_t last = dash == std::string::npos
                                   ? first
                                   : wire::parseNumber<std::uint32_t>(text.substr(dash + 1)).value_or(UINT32_MAX);
    if (first < all.front() || last > all.back() || first > last) {
        throw InputError(
            fmt::format("experiment.front_ends: '{}' is not a crate or a range of crates within {}-{}", text,
                        all.front(), all.back()));
    }
    return {all.begin() + (first - all.front()), all.begin() + (last - all.front()) + 1};
}

}  // namespace

std::vector<std::uint32_t> cratesOf(const Settings& settings) {
    check(settings);
    if (settings.trigger.source != utca::TriggerSource::Ttc) {
        throw InputError("crates share a trigger only through a timing system: set trigger.source to ttc");
    }
    std::vector<std::uint32_t> crates(settings.experiment.crates);
    std::iota(crates.begin(), crates.end(), settings.crate.number);
    return crates;
}

std::vector<std::uint32_t> cratesOf(const Settings& settings, std::size_t frontEnd) {
    const std::vector<std::string>& ranges = settings.experiment.frontEnds;
    if (frontEnd > ranges.size()) {
        throw InputError(
            fmt::format("there is no front end {}: experiment.front_ends lists {}", frontEnd, ranges.size()));
    }
    const std::vector<std::uint32_t> all = cratesOf(settings);
    std::vector<std::uint32_t> left = all;
    for (const std::string& range : ranges) {
        for (const std::uint32_t crate : parseRange(range, all)) {
            if (std::erase(left, crate) == 0) {
                throw InputError(fmt::format("experiment.front_ends has crate {} twice", crate));
            }
        }
    }
    return frontEnd == 0 ? left : parseRange(ranges[frontEnd - 1], all);
}

Settings forCrate(const Settings& settings, std::uint32_t crate) {
    // Far enough apart that runs with neighbouring seeds share no crate's beam.
    constexpr std::uint64_t kSeedStep = 1'000'000'007;
    const std::size_t index = crate - settings.crate.number;
    Settings own = settings;
    own.crate.number = crate;
    own.crate.amc13 = settings.experiment.amc13.empty() ? own.crate.amc13 : settings.experiment.amc13.at(index);
    own.crate.link = settings.experiment.link.empty() ? own.crate.link : settings.experiment.link.at(index);
    for (std::string* text : {&own.crate.amc13, &own.crate.link, &own.crate.wfd5, &own.crate.channelMap}) {
        *text = withCrateNumber(*text, crate);
    }
    if (own.digitizer.kind == Settings::DigitizerChoice().kind && own.crate.amc13.empty()) {
        own.crate.amc13 = own.digitizer.address;
    }
    if (index != 0) {
        own.calo.maskedChannels.clear();
        own.calo.thresholds.clear();
    }
    own.seed = static_cast<std::int64_t>((static_cast<std::uint64_t>(own.seed) + (index * kSeedStep)) & INT64_MAX);

    // No event has the raw data of two crates, unless they are kept more often than there are crates.
    own.record.rawOffset = static_cast<std::uint32_t>(index);
    if (!own.emulator.faultyCrates.empty() && std::ranges::count(own.emulator.faultyCrates, crate) == 0) {
        own.emulator.faults.clear();
        own.emulator.faultShare = 0;
    }
    return own;
}

std::vector<Settings> eachCrate(const Settings& settings, std::optional<std::uint32_t> only) {
    check(settings);
    const std::uint32_t first = settings.crate.number;
    const std::uint32_t last = first + settings.experiment.crates - 1;
    std::vector<Settings> crates;
    for (std::uint32_t crate = first; crate <= last; ++crate) {
        crates.push_back(forCrate(settings, crate));
    }
    if (crates.size() > 1) {
        requireOwnSensors(crates);
    }
    if (only && (*only < first || *only > last)) {
        throw InputError(
            fmt::format("there is no crate {}: the settings have the crates {} to {}", *only, first, last));
    }
    return only ? std::vector{crates[*only - first]} : crates;
}

}  // namespace beambench::bench
