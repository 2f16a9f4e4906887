#include "drivers/instruments/scpi_supply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

/// The commands in which the supplies differ.
struct Dialect {
    const char* level;  ///< this and `limit` are set with a value, and read with a question mark
    const char* limit;
    const char* readVolts;  ///< this and the next are null if one query gives both
    const char* readAmps;
    const char* readTrip;  ///< null if a trip shows only in the measured current
    const char* remote;    ///< switches to remote control; null if the supply needs no such command
};

constexpr std::size_t kKeithley2450 = 0;
constexpr std::size_t kKeithley2410 = 2;
constexpr std::array<Dialect, 3> kDialects{{
    {":SOUR:VOLT:LEV", ":SOUR:VOLT:ILIM", R"(:READ? "defbuffer1", SOUR)", ":READ?", ":SOUR:VOLT:ILIM:TRIP?",
     nullptr},
    {"SOUR:VOLT", "SOUR:CURR", "MEAS:VOLT?", "MEAS:CURR?", nullptr, "SYST:REM"},
    {":SOUR:VOLT:LEV", ":SENS:CURR:PROT:LEV", nullptr, nullptr, ":SENS:CURR:PROT:TRIP?", nullptr},
}};

/// A 2450 gives no more than about this while its interlock is open.
constexpr double kMostVoltsWithoutInterlock = 40;

// These two give the lowest step of the over-voltage protection that lies above `maxVolts`.

std::string protectionOf2450(double maxVolts) {
    constexpr std::array kSteps{2, 5, 10, 20, 40, 60, 80, 100, 120, 140, 160, 180};
    const auto* step = std::ranges::upper_bound(kSteps, maxVolts);
    return step == kSteps.end() ? "NONE" : fmt::format("PROT{}", *step);
}

std::string protectionOf2410(double maxVolts) {
    constexpr std::array kSteps{20, 40, 100, 200, 300, 400, 500};
    const auto* step = std::ranges::upper_bound(kSteps, maxVolts);
    return std::to_string(step == kSteps.end() ? 1100 : *step);
}

bool meansOnInTsp(const std::string& reply) {
    return reply != "smu.OFF" && wire::parseNumber<double>(reply) != 0;
}

}  // namespace

ScpiSupply::ScpiSupply(const std::string& address, std::chrono::milliseconds timeout)
    : scpi_(address, timeout, {{"2450", "MODEL 2400"}, {.name = "9124"}, {.name = "MODEL 2410"}}) {}

// Only SCPI is remembered, so that the bench notices when the operator has changed to it.
ScpiSupply::CommandSet ScpiSupply::commandSet() {
    if (speaksScpi_ || scpi_.model() != kKeithley2450) {
        return CommandSet::Scpi;
    }
    std::string name;
    try {
        name = scpi_.ask("*LANG?");
    } catch (const DeviceError&) {
        // A supply that ignores only this query must still be ramped down. Any other failure is thrown here.
        scpi_.ask("OUTP?");
    }
    if (name == "TSP" || name == "SCPI2400") {
        return name == "TSP" ? CommandSet::Tsp : CommandSet::Scpi2400;
    }
    speaksScpi_ = true;
    return CommandSet::Scpi;
}

std::string ScpiSupply::describeWrong(CommandSet set) const {
    return fmt::format(
        "the 2450 at {} is set to the command set {}, and the bench needs SCPI. With the bias off, choose SCPI on "
        "its front panel under MENU > System > Settings > Command Set, and restart it",
        scpi_.address(), set == CommandSet::Tsp ? "TSP" : "SCPI 2400");
}

bool ScpiSupply::isInterlockOpen() {
    try {
        // In spite of the query's name, 1 means that the interlock is closed.
        return scpi_.askNumber(":OUTP:INT:TRIP?") == 0;
    } catch (const DeviceError&) {
        // If the supply does not say, an open interlock still shows as a reading that does not follow the ramp.
        return false;
    }
}

std::string ScpiSupply::obstacleTo(double volts) {
    if (const CommandSet set = commandSet(); set != CommandSet::Scpi) {
        return describeWrong(set);
    }
    if (scpi_.model() == kKeithley2450 && volts > kMostVoltsWithoutInterlock && isInterlockOpen()) {
        return fmt::format(
            "the interlock of the 2450 at {} is open, so it gives at most about {} V, and not {:.4g} V. With the "
            "bias off, close the circuit at the interlock connector on its rear panel: INTERLOCK then lights up "
            "on the front",
            scpi_.address(), kMostVoltsWithoutInterlock, volts);
    }
    return "";
}

SupplyStatus ScpiSupply::setting() {
    if (commandSet() == CommandSet::Tsp) {
        return {meansOnInTsp(scpi_.ask("print(smu.source.output)")), scpi_.askNumber("print(smu.source.level)")};
    }
    return {scpi_.askNumber("OUTP?") != 0, scpi_.askNumber(fmt::format("{}?", kDialects.at(scpi_.model()).level))};
}

// A reading is a list of the elements that were last chosen, perhaps by another program.
void ScpiSupply::measureWith2410(SupplyStatus& status) {
    if (const std::string elements = scpi_.ask(":FORM:ELEM?"); !elements.starts_with("VOLT,CURR")) {
        throw DeviceError(fmt::format(
            "the 2410 at {} is set to report {:.40}, and not its voltage and current. `bias set` puts that right",
            scpi_.address(), elements));
    }
    const std::vector<double> values = scpi_.askNumbers(":READ?", 2);
    status.volts = values[0];
    status.amps = values[1];
}

SupplyStatus ScpiSupply::status() {
    const Dialect& dialect = kDialects.at(scpi_.model());
    SupplyStatus status = setting();
    if (status.on) {
        if (const CommandSet set = commandSet(); set != CommandSet::Scpi) {
            throw DeviceError(describeWrong(set));
        }
        if (dialect.readVolts == nullptr) {
            measureWith2410(status);
        } else {
            status.volts = scpi_.askNumber(dialect.readVolts);
            status.amps = scpi_.askNumber(dialect.readAmps);
        }
        status.tripped = dialect.readTrip != nullptr
                             ? scpi_.askNumber(dialect.readTrip) != 0
                             : std::abs(status.amps) >= 0.98 * scpi_.askNumber(fmt::format("{}?", dialect.limit));
    }
    return status;
}

void ScpiSupply::takeControl() {
    if (const char* remote = kDialects.at(scpi_.model()).remote; remote != nullptr) {
        scpi_.send(remote);
    }
}

void ScpiSupply::prepareReadings() {
    if (scpi_.model() == kKeithley2450) {
        // Without its read-back, a 2450 reports the set voltage as if it had measured it.
        scpi_.send(":SOUR:VOLT:READ:BACK ON");
        scpi_.send(":SENS:FUNC 'CURR'");
        scpi_.send(":SENS:CURR:RANG:AUTO 1");
    } else if (scpi_.model() == kKeithley2410) {
        // A 2410 does the same unless it measures both.
        scpi_.send(":SENS:FUNC:CONC ON");
        scpi_.send(":SENS:FUNC 'VOLT','CURR'");
        scpi_.send(":SENS:CURR:RANG:AUTO 1");
        scpi_.send(":FORM:ELEM VOLT,CURR");
    }
}

void ScpiSupply::limitCurrent(double amps) {
    const Dialect& dialect = kDialects.at(scpi_.model());
    scpi_.send(fmt::format("{} {:.6g}", dialect.limit, amps));
}

void ScpiSupply::switchOn(double maxVolts) {
    const std::size_t model = scpi_.model();
    if (model == kKeithley2450 || model == kKeithley2410) {
        scpi_.send(":SOUR:FUNC VOLT");
        scpi_.send(":SOUR:VOLT:LEV 0");
        scpi_.send(fmt::format(":SOUR:VOLT:RANG {:.6g}", maxVolts));
        scpi_.send(":SOUR:VOLT:PROT " +
                   (model == kKeithley2450 ? protectionOf2450(maxVolts) : protectionOf2410(maxVolts)));
        prepareReadings();
    } else {
        setVolts(0);
    }
    scpi_.send("OUTP 1");
}

// TSP has no SYST:ERR?, so each of its commands is followed by a print that shows the effect.
void ScpiSupply::setVolts(double volts) {
    if (commandSet() != CommandSet::Tsp) {
        scpi_.send(fmt::format("{} {:.4f}", kDialects.at(scpi_.model()).level, volts));
    } else if (const double set =
                   scpi_.askNumber(fmt::format("smu.source.level = {:.4f} print(smu.source.level)", volts));
               std::abs(set - volts) > 0.01) {
        throw DeviceError(fmt::format("{} stays at {} V when it is set to {:.4g} V", scpi_.address(), set, volts));
    }
}

void ScpiSupply::switchOff() {
    if (commandSet() != CommandSet::Tsp) {
        scpi_.send("OUTP 0");
    } else if (meansOnInTsp(scpi_.ask("smu.source.output = smu.OFF print(smu.source.output)"))) {
        throw DeviceError(scpi_.address() + " does not switch its output off");
    }
}

}  // namespace beambench::instruments
