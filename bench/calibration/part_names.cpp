#include "bench/calibration/part_names.hpp"

#include <fmt/core.h>

#include <set>

#include "beambench/names.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/settings/crates.hpp"
#include "bench/settings/derived.hpp"
#include "drivers/wire/number.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::bench {
namespace {

/// "Calo 1: X3Y2" has the letters "caloxy" and the numbers 1, 3 and 2.
struct Spelling {
    explicit Spelling(std::string_view name) {
        while (!name.empty()) {
            const std::string_view digits = name.substr(0, name.find_first_not_of("0123456789"));
            if (!digits.empty()) {
                numbers.push_back(wire::parseNumber<std::uint32_t>(digits).value_or(UINT32_MAX));
            } else if (const char c = smallLetter(name.front()); c >= 'a' && c <= 'z') {
                letters += c;
            }
            name.remove_prefix(std::max<std::size_t>(digits.size(), 1));
        }
    }

    std::string letters;
    std::vector<std::uint32_t> numbers;
};

std::string inputNamed(const std::string& typed) {
    const std::vector<std::uint32_t> numbers = Spelling(typed).numbers;
    const std::uint32_t serial = numbers.size() > 1 ? numbers[numbers.size() - 2] : 0;
    std::vector<std::string> inputs;
    inputs.reserve(wire::wfd5::kChannels);
    for (unsigned channel = 0; channel < wire::wfd5::kChannels; ++channel) {
        inputs.push_back(inputName(serial, channel));
    }
    return *findNamed("input wfd5-SERIAL:CHANNEL named", typed, inputs);
}

/// Whether the name resembles calo1:x3y2 or a misspelling of it, a bare place, or a digitizer's input.
bool looksLikeOurs(const Spelling& name, std::string_view detector) {
    const std::string_view letters = name.letters;
    const bool isSlip =
        editDistance(letters, "caloxy") <= 1 || std::ranges::is_permutation(letters, std::string_view("caloxy"));
    return name.numbers.size() >= 2 && (isSlip || letters == "xy" || letters == "calo" || letters == "wfd" ||
                                        letters == Spelling(detector).letters + "xy");
}

}  // namespace

PartNames::PartNames(const Settings& settings, std::span<const db::CalibrationSet> stored)
    : detector_(settings.calib.detector) {
    std::set<std::string> sensors;
    for (const Settings& crate : eachCrate(settings)) {
        const std::string detector =
            crate.calib.detector.empty() ? crate.crate.detectorName() : crate.calib.detector;
        for (const wire::Cable& cable : channelMapOf(crate.crate)) {
            const std::string& place = places_.emplace_back(fmt::format("x{}y{}", cable.x, cable.y));
            sensors.insert(cable.sensor.empty() ? fmt::format("{}:{}", detector, place) : cable.sensor);
        }
    }
    sensors_.assign(sensors.begin(), sensors.end());
    for (const db::CalibrationSet& set : stored) {
        for (const db::Constant& constant : set.constants) {
            if (db::kindNamed(set.kind).owner == db::Owner::Sensor && sensors.insert(constant.part).second) {
                sensors_.push_back(constant.part);
            }
        }
    }
}

std::string PartNames::operator()(const db::CalibrationKind& kind, const std::string& typed) const {
    return kind.owner == db::Owner::Input ? inputNamed(typed) : sensorNamed(typed);
}

std::string PartNames::sensorNamed(const std::string& typed) const {
    constexpr std::uint32_t kLastCrate = 99;
    const auto known =
        std::ranges::find_if(sensors_, [&](const std::string& name) { return sameName(name, typed); });
    if (known != sensors_.end()) {
        return *known;
    }
    const Spelling spelling(typed);
    if (!looksLikeOurs(spelling, detector_)) {
        return typed;
    }
    // One import may serve crates that these settings do not name.
    const std::uint32_t crate = spelling.numbers.front();
    for (const std::string& place : places_) {
        if (std::string name = fmt::format("calo{}:{}", crate, place);
            crate <= kLastCrate && sameName(name, typed)) {
            return name;
        }
    }
    throw InputError(
        describeUnknownName("sensor", typed, sensors_) +
        ". For another detector, give the import its crate.channel_map, crate.channels or calib.detector");
}

}  // namespace beambench::bench
