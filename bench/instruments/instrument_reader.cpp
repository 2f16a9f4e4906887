#include "bench/instruments/instrument_reader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <future>
#include <utility>

#include "bench/instruments/bias.hpp"
#include "bench/instruments/bias_record.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

void pollAxis(const Stage::Axis& axis, Lab& lab, InstrumentReader::Poll& found) {
    std::string& problem = found.problems["stage_" + axis.name];
    const bool hadOwner = Claim::ownerOf(axis.claim).has_value();
    try {
        const double mm = axis.mm();
        found.readings.push_back(
            {db::utcNow(), fmt::format("stage_{}_mm", axis.name), mm, describeInstrument(*axis.link).emulated});
        found.stageMm[axis.name] = mm;
        lab.axisIsAt(axis.name, mm);
    } catch (const std::exception& error) {
        // A controller that takes one connection does not answer while another program moves it.
        problem = hadOwner || Claim::ownerOf(axis.claim) ? "" : error.what();
    }
}

InstrumentReader::Poll pollOwnDevice(const std::string& name, instruments::PythonDevice& device) {
    InstrumentReader::Poll found;
    const std::string prefix = "device_" + name;
    std::string& problem = found.problems[prefix];
    try {
        const std::map<std::string, double> values = device.read();
        const bool emulated = describeInstrument(device).emulated;
        for (const auto& [key, value] : values) {
            found.readings.push_back(
                {db::utcNow(), key.empty() ? prefix : fmt::format("{}_{}", prefix, key), value, emulated});
        }
    } catch (const std::exception& error) {
        problem = error.what();
    }
    return found;
}

}  // namespace

InstrumentReader::InstrumentReader(const Instruments& devices, const Settings::Slow& limits,
                                   std::filesystem::path database, Need need)
    : instruments_(devices), limits_(limits), database_(std::move(database)), need_(need) {
    if (devices.supply() != nullptr) {
        supplies_.push_back({"", &devices, limits.maxMicroamps});
    }
    for (const auto& [name, own] : devices.furtherSupplies()) {
        supplies_.push_back({name, own.devices.get(), own.settings.slow.maxMicroamps});
    }
}

InstrumentReader::Poll InstrumentReader::poll() {
    // These are asked side by side, so that those which hang cost one timeout together.
    std::vector<std::future<Poll>> ofOwnDevices;
    for (const auto& [name, device] : instruments_.ownDevices()) {
        ofOwnDevices.push_back(std::async(std::launch::async, pollOwnDevice, name, std::ref(*device)));
    }
    Poll found;
    std::ranges::for_each(supplies_, [&](WatchedSupply& watched) { pollSupply(watched, found); });
    if (instruments_.thermometer() != nullptr) {
        try {
            pollThermometer(*instruments_.thermometer(), found);
            found.problems["thermometer"] = "";
        } catch (const std::exception& error) {
            found.problems["thermometer"] = error.what();
        }
        instruments_.thermometer()->hangUp();
    }
    if (const Stage* stage = instruments_.stage()) {
        std::ranges::for_each(stage->axes(),
                              [&](const Stage::Axis& axis) { pollAxis(axis, instruments_.lab(), found); });
        stage->hangUp();
    }
    for (std::future<Poll>& coming : ofOwnDevices) {
        Poll own = coming.get();
        std::ranges::move(own.readings, std::back_inserter(found.readings));
        found.problems.merge(own.problems);
    }
    return found;
}

void InstrumentReader::pollSupply(WatchedSupply& watched, Poll& found) const {
    const Instruments& devices = *watched.devices;
    const std::optional<Owner> owner = Bias::ownerOf(devices);
    const bool isOurs = owner && owner->process == getpid();
    Poll own;
    try {
        readSupply(watched, own);
        own.problems["supply"] = "";
    } catch (const std::exception& error) {
        // A supply that takes one connection does not answer while another program ramps it.
        own.problems["supply"] = !isOurs && (owner || Bias::ownerOf(devices)) ? "" : error.what();
    }
    if (!isOurs) {
        devices.supply()->hangUp();
    }
    const std::string ending = watched.name.empty() ? "" : "_" + watched.name;
    for (const db::Reading& reading : own.readings) {
        found.readings.emplace_back(reading).name += ending;
    }
    for (const auto& [alarm, message] : own.problems) {
        found.problems[alarm + ending] = message;
    }
    if (watched.name.empty()) {
        found.conditions.biasVolts = own.conditions.biasVolts;
    }
}

void InstrumentReader::readSupply(WatchedSupply& watched, Poll& found) const {
    const Instruments& devices = *watched.devices;
    instruments::Supply& supply = *devices.supply();
    // The outer optional is empty if the database cannot be read.
    const auto held = [&]() -> std::optional<std::optional<double>> {
        try {
            return BiasRecord(devices, database_).held();
        } catch (const std::exception&) {
            return std::nullopt;
        }
    };
    // A ramp is not a fault. The owner and the record are checked before and after the readings, so that no ramp
    // is missed.
    const bool hadOwner = Bias::ownerOf(devices).has_value();
    const auto heldBefore = held();
    const instruments::SupplyStatus status = supply.status();
    const bool leftAlone = !hadOwner && !Bias::ownerOf(devices) && heldBefore && heldBefore == held();
    const std::optional<double> heldVolts = heldBefore.value_or(std::nullopt);

    const bool steady = std::exchange(watched.lastSetVolts, status.setVolts) == status.setVolts;
    const double microamps = status.amps * 1e6;
    const bool emulated = describeInstrument(supply).emulated;
    for (const auto& [name, value] : {std::pair{"bias_set_volts", status.on ? status.setVolts : 0},
                                      {"bias_volts", status.volts},
                                      {"bias_microamps", microamps}}) {
        found.readings.push_back({db::utcNow(), name, value, emulated});
    }
    const std::optional<double> voltsWhileOff = status.on ? std::nullopt : devices.voltsWhileOff();
    found.conditions.biasVolts = voltsWhileOff.value_or(status.volts);

    auto& problems = found.problems;
    problems["bias_unattended"] = leftAlone ? BiasRecord::unattended(status, heldVolts) : "";
    problems["bias_off"] = need_ == Need::Bias && !voltsWhileOff && (!status.on || status.setVolts == 0)
                               ? "the supply is off, so the sensors see nothing"
                               : "";
    if (leftAlone && heldVolts && !status.on) {
        problems["bias_off"] = fmt::format("the bias was set to {} V, and is off", *heldVolts);
    }
    problems["bias_trip"] =
        status.tripped ? "the supply is at its current limit: `bias off`, and look for a short or a light leak"
                       : "";
    problems["bias_current"] = std::abs(microamps) > watched.maxMicroamps
                                   ? fmt::format("the bias current of {:.1f} uA is above {}.max_microamps",
                                                 microamps, watched.name.empty() ? "slow" : "bias." + watched.name)
                                   : "";
    problems["bias_volts"] =
        status.on && steady && std::abs(status.volts - status.setVolts) > devices.voltsTolerance()
            ? fmt::format("{:.3f} V is measured, and {:.3f} V set", status.volts, status.setVolts)
            : "";
}

void InstrumentReader::pollThermometer(instruments::Scpi& thermometer, Poll& found) const {
    const double celsius = thermometer.askNumber(limits_.temperatureQuery);
    found.readings.push_back({db::utcNow(), "celsius", celsius, describeInstrument(thermometer).emulated});
    found.conditions.celsius = celsius;
    found.problems["temperature"] = celsius < limits_.minCelsius || celsius > limits_.maxCelsius
                                        ? fmt::format("{:.1f} C is outside {} to {} C, and the gains move with it",
                                                      celsius, limits_.minCelsius, limits_.maxCelsius)
                                        : "";
}

}  // namespace beambench::bench
