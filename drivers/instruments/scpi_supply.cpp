#include "drivers/instruments/scpi_supply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace beambench::instruments {
namespace {

/// The commands in which the supplies differ.
struct Dialect {
    const char* level;  ///< this and `limit` are set with a value, and read with a question mark
    const char* limit;
    const char* readVolts;
    const char* readAmps;
    const char* readTrip;  ///< null if a trip shows only in the measured current
    const char* remote;    ///< switches to remote control; null if the supply needs no such command
};

constexpr std::size_t kKeithley = 0;
constexpr std::array<Dialect, 2> kDialects{{
    {":SOUR:VOLT:LEV", ":SOUR:VOLT:ILIM", R"(:READ? "defbuffer1", SOUR)", ":READ?", ":SOUR:VOLT:ILIM:TRIP?",
     nullptr},
    {"SOUR:VOLT", "SOUR:CURR", "MEAS:VOLT?", "MEAS:CURR?", nullptr, "SYST:REM"},
}};

}  // namespace

ScpiSupply::ScpiSupply(const std::string& address, std::chrono::milliseconds timeout)
    : scpi_(address, timeout, {"2450", "9124"}) {}

SupplyStatus ScpiSupply::setting() {
    return {scpi_.askNumber("OUTP?") != 0, scpi_.askNumber(fmt::format("{}?", kDialects.at(scpi_.model()).level))};
}

SupplyStatus ScpiSupply::status() {
    const Dialect& dialect = kDialects.at(scpi_.model());
    SupplyStatus status = setting();
    if (status.on) {
        status.volts = scpi_.askNumber(dialect.readVolts);
        status.amps = scpi_.askNumber(dialect.readAmps);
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

void ScpiSupply::limitCurrent(double amps) {
    const Dialect& dialect = kDialects.at(scpi_.model());
    scpi_.send(fmt::format("{} {:.6g}", dialect.limit, amps));
}

void ScpiSupply::switchOn(double maxVolts) {
    if (scpi_.model() == kKeithley) {
        constexpr std::array kProtections{2, 5, 10, 20, 40, 60, 80, 100, 120, 140, 160, 180};
        const auto* protection = std::ranges::upper_bound(kProtections, maxVolts);
        scpi_.send(":SOUR:FUNC VOLT");
        scpi_.send(":SOUR:VOLT:LEV 0");
        scpi_.send(fmt::format(":SOUR:VOLT:RANG {:.6g}", maxVolts));
        scpi_.send(protection == kProtections.end() ? ":SOUR:VOLT:PROT NONE"
                                                    : fmt::format(":SOUR:VOLT:PROT PROT{}", *protection));
        scpi_.send(":SOUR:VOLT:READ:BACK ON");
        scpi_.send(":SENS:FUNC 'CURR'");
        scpi_.send(":SENS:CURR:RANG:AUTO 1");
    } else {
        setVolts(0);
    }
    scpi_.send("OUTP 1");
}

void ScpiSupply::setVolts(double volts) {
    scpi_.send(fmt::format("{} {:.4f}", kDialects.at(scpi_.model()).level, volts));
}

void ScpiSupply::switchOff() {
    scpi_.send("OUTP 0");
}

}  // namespace beambench::instruments
