#include "bench/instruments/instrument_reader.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <utility>

#include "bench/instruments/bias.hpp"
#include "bench/instruments/bias_record.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

InstrumentReader::InstrumentReader(const Instruments& devices, const Settings::Slow& limits,
                                   std::filesystem::path database, Need need)
    : instruments_(devices), limits_(limits), database_(std::move(database)), need_(need) {}

InstrumentReader::Poll InstrumentReader::poll() {
    Poll found;
    bool isOurs = false;
    if (instruments_.supply() != nullptr) {
        const std::optional<Owner> owner = Bias::ownerOf(instruments_);
        isOurs = owner && owner->process == getpid();
        try {
            pollSupply(*instruments_.supply(), found);
            found.problems["supply"] = "";
        } catch (const std::exception& error) {
            // A supply that takes one connection does not answer while another program ramps it.
            found.problems["supply"] = !isOurs && (owner || Bias::ownerOf(instruments_)) ? "" : error.what();
        }
    }
    if (instruments_.thermometer() != nullptr) {
        try {
            pollThermometer(*instruments_.thermometer(), found);
            found.problems["thermometer"] = "";
        } catch (const std::exception& error) {
            found.problems["thermometer"] = error.what();
        }
    }
    if (!isOurs) {
        instruments_.hangUp();
    }
    return found;
}

void InstrumentReader::pollSupply(instruments::Supply& supply, Poll& found) {
    // The outer optional is empty if the database cannot be read.
    const auto held = [&]() -> std::optional<std::optional<double>> {
        try {
            return BiasRecord(instruments_, database_).held();
        } catch (const std::exception&) {
            return std::nullopt;
        }
    };
    // A ramp is not a fault. The owner and the record are checked before and after the readings, so that no ramp
    // is missed.
    const bool hadOwner = Bias::ownerOf(instruments_).has_value();
    const auto heldBefore = held();
    const instruments::SupplyStatus status = supply.status();
    const bool leftAlone = !hadOwner && !Bias::ownerOf(instruments_) && heldBefore && heldBefore == held();
    const std::optional<double> heldVolts = heldBefore.value_or(std::nullopt);

    const bool steady = std::exchange(lastSetVolts_, status.setVolts) == status.setVolts;
    const double microamps = status.amps * 1e6;
    const bool emulated = describeInstrument(supply).emulated;
    for (const auto& [name, value] : {std::pair{"bias_set_volts", status.on ? status.setVolts : 0},
                                      {"bias_volts", status.volts},
                                      {"bias_microamps", microamps}}) {
        found.readings.push_back({db::utcNow(), name, value, emulated});
    }
    const std::optional<double> voltsWhileOff = status.on ? std::nullopt : instruments_.voltsWhileOff();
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
    problems["bias_current"] =
        std::abs(microamps) > limits_.maxMicroamps
            ? fmt::format("the bias current of {:.1f} uA is above slow.max_microamps", microamps)
            : "";
    problems["bias_volts"] =
        status.on && steady && std::abs(status.volts - status.setVolts) > limits_.voltsTolerance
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
