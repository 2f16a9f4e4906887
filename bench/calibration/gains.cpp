#include "bench/calibration/gains.hpp"

#include <fmt/format.h>

#include <cmath>

namespace beambench::bench {
namespace {

struct FollowedGain {
    std::optional<double> gain;
    std::string problem;
    bool usesCoefficients = false;
};

double changeOf(const std::optional<double>& from, const std::optional<double>& to) {
    return from && to ? *to - *from : 0;
}

FollowedGain follow(const db::Constant& gain, const db::Constant* breakdown, const db::Constant* slope,
                    const db::Conditions& now) {
    const db::Conditions& then = gain.conditions;
    const double volts = changeOf(then.biasVolts, now.biasVolts);
    const double kelvin = changeOf(then.celsius, now.celsius);
    const bool canFollow = breakdown != nullptr && then.biasVolts;
    const double biasThen = then.biasVolts.value_or(0);

    FollowedGain followed{gain.value};
    if (std::abs(kelvin) > kSameCelsius && (!canFollow || slope == nullptr)) {
        followed.problem = fmt::format(
            "the gain was measured at {:.1f} °C, and no stored breakdown and breakdown_slope bring it to {:.1f} "
            "°C",
            then.celsius.value_or(0), now.celsius.value_or(0));
    }
    if (canFollow) {
        const double voltsPerKelvin = slope != nullptr ? slope->value : 0;
        const double overThen =
            biasThen - breakdown->value - (voltsPerKelvin * changeOf(breakdown->conditions.celsius, then.celsius));
        const double overNow = overThen + volts - (voltsPerKelvin * kelvin);
        if (overThen <= 0 || overNow <= 0) {
            return {std::nullopt,
                    "the bias is not above the stored breakdown voltage, so the nominal gain is used"};
        }
        followed.gain = gain.value * (overNow / overThen);
        followed.usesCoefficients = overNow != overThen;
    } else if (std::abs(volts) > kSameBiasVolts) {
        return {std::nullopt, fmt::format("the gain was measured at {:.2f} V, and no stored breakdown voltage "
                                          "brings it to {:.2f} V, so the nominal gain is used",
                                          biasThen, biasThen + volts)};
    }
    return followed;
}

const db::Constant* constantOfSensor(const db::ConstantsByPart& constants, const std::string& sensor) {
    const auto found = constants.find(sensor);
    return found != constants.end() ? &found->second : nullptr;
}

}  // namespace

std::set<std::int64_t> applyGains(db::Calibrations& calibrations, const db::Validity& validity,
                                  const db::Conditions& conditions, db::RunConstants& constants) {
    const auto gains = calibrations.inForce("gain", validity);
    const auto breakdowns = calibrations.inForce("breakdown", validity);
    const auto slopes = calibrations.inForce("breakdown_slope", validity);
    std::set<std::int64_t> used;
    std::map<std::string, std::size_t> problems;
    for (db::ChannelConstants& channel : constants.channels) {
        const db::Constant* gain = constantOfSensor(gains, channel.sensor);
        if (gain == nullptr) {
            continue;
        }
        const db::Constant* breakdown = constantOfSensor(breakdowns, channel.sensor);
        const db::Constant* slope = constantOfSensor(slopes, channel.sensor);
        const FollowedGain followed = follow(*gain, breakdown, slope, conditions);
        ++problems[followed.problem];
        if (!followed.gain) {
            continue;
        }
        channel.gain = *followed.gain;
        constants.gainsFollowConditions = constants.gainsFollowConditions || gain->conditions != db::Conditions{};
        used.insert(gain->set);
        for (const db::Constant* coefficient : {breakdown, slope}) {
            if (coefficient != nullptr && followed.usesCoefficients) {
                used.insert(coefficient->set);
            }
        }
    }
    problems.erase("");
    for (const auto& [problem, channels] : problems) {
        constants.gainProblem +=
            fmt::format("{}in {} channels {}", constants.gainProblem.empty() ? "" : "; ", channels, problem);
    }
    return used;
}

}  // namespace beambench::bench
