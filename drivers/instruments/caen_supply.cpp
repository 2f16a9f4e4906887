#include "drivers/instruments/caen_supply.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <thread>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

/// The bits of a channel's status.
enum class CaenBit : std::uint8_t {
    On = 0,
    Falling = 2,
    AtCurrentLimit = 3,
    Tripped = 7,
    Disabled = 10,
    Killed = 11,
    Interlock = 12
};

bool has(double status, CaenBit bit) {
    return (static_cast<unsigned>(std::clamp(status, 0.0, 65535.0)) >> static_cast<unsigned>(bit) & 1U) != 0;
}

double inTenths(double volts) {
    return std::round(volts * 10) / 10;
}

/// The channels of one supply take turns at its connection.
std::mutex& turnAt(const std::string& address) {
    static std::mutex mutex;
    static std::map<std::string, std::mutex> turns;
    const std::scoped_lock lock(mutex);
    return turns[address];
}

}  // namespace

// Every reply is checked for its form, so no greeting is needed.
CaenSupply::CaenSupply(const std::string& address, unsigned board, unsigned channel,
                       std::chrono::milliseconds timeout)
    : link_(address, kUsualPort, timeout, [](Transport& /*transport*/) { return std::string(); }),
      board_(board),
      channel_(channel) {}

std::vector<std::string> CaenSupply::ask(const std::vector<std::string>& commands) {
    const std::string accepted = fmt::format("#BD:{:02},CMD:OK", board_);
    const std::scoped_lock lock(turnAt(link_.address()));
    std::vector<std::string> values;
    for (const std::string& command : commands) {
        link_.talk(command, [&](Transport& transport) {
            transport.write(fmt::format("$BD:{:02},{}\r\n", board_, command));
            const std::string reply = readLine(transport);
            if (!reply.starts_with(accepted)) {
                throw DeviceError(fmt::format(
                    "the supply answers '{:.80}'{}", reply,
                    reply.ends_with("LOC:ERR") ? ": set its control to REMOTE on its front panel" : ""));
            }
            values.push_back(reply.substr(reply.rfind(':') + 1));
        });
    }
    link_.hangUp();
    return values;
}

std::vector<double> CaenSupply::readNumbers(const std::vector<std::string>& parameters) {
    std::vector<std::string> commands;
    std::ranges::transform(parameters, std::back_inserter(commands), [&](const std::string& own) {
        return fmt::format("CMD:MON,CH:{},PAR:{}", channel_, own);
    });
    std::vector<double> numbers;
    for (const std::string& value : ask(commands)) {
        const double number = wire::parseSigned<double>(value).value_or(NAN);
        if (!std::isfinite(number)) {
            throw DeviceError(
                fmt::format("{} gives '{:.80}' as {}", link_.address(), value, parameters[numbers.size()]));
        }
        numbers.push_back(std::abs(number));
    }
    return numbers;
}

void CaenSupply::set(std::string_view parameter, const std::string& value) {
    ask({fmt::format("CMD:SET,CH:{},PAR:{}{}{}", channel_, parameter, value.empty() ? "" : ",VAL:", value)});
}

std::string CaenSupply::identity() {
    const std::vector<std::string> board = ask({"CMD:MON,PAR:BDNAME", "CMD:MON,PAR:BDSNUM"});
    return fmt::format("CAEN,{},{},channel {}", board[0], board[1], channel_);
}

SupplyStatus CaenSupply::setting() {
    const std::vector<double> values = readNumbers({"STAT", "VSET"});
    const double last = lastSetVolts_;
    return {.on = has(values[0], CaenBit::On),
            .setVolts = std::abs(inTenths(last) - values[1]) < 1e-6 ? last : values[1],
            .tripped = has(values[0], CaenBit::AtCurrentLimit) || has(values[0], CaenBit::Tripped)};
}

// A channel that was switched off takes time to ramp down, so it is measured then too.
SupplyStatus CaenSupply::status() {
    SupplyStatus status = setting();
    const std::vector<double> values = readNumbers({"VMON", "IMON"});
    status.volts = values[0];
    status.amps = values[1] * 1e-6;
    return status;
}

std::string CaenSupply::obstacleTo(double volts) {
    const std::string name = fmt::format("channel {} of the CAEN supply at {}", channel_, link_.address());
    const std::vector<double> values = readNumbers({"STAT", "MAXV"});
    if (ask({"CMD:MON,PAR:BDCTR"}).front() == "LOCAL") {
        return name + " obeys only its front panel: set its control to REMOTE there";
    }
    if (has(values[0], CaenBit::Interlock)) {
        return name + " is held off by its interlock";
    }
    if (has(values[0], CaenBit::Disabled) || has(values[0], CaenBit::Killed)) {
        return name + " is held off by its switch on the front panel: put that to HV_EN";
    }
    if (volts > values[1]) {
        return fmt::format(
            "{} has its own limit MAXV at {:g} V, which the bench never changes, so it cannot give {:g} V", name,
            values[1], volts);
    }
    return std::abs(inTenths(volts) - volts) > 0.005
               ? fmt::format("{} is set in tenths of a volt, so it cannot give {:g} V", name, volts)
               : "";
}

void CaenSupply::limitCurrent(double amps) {
    set("ISET", fmt::format("{:.2f}", amps * 1e6));
}

void CaenSupply::switchOn(double /*maxVolts*/) {
    setVolts(0);
    set("ON");
}

void CaenSupply::setVolts(double volts) {
    set("VSET", fmt::format("{:.1f}", inTenths(volts)));
    lastSetVolts_ = volts;
}

// The channel falls no faster than its own setting RDW allows, so it may be far behind the caller's ramp.
void CaenSupply::switchOff() {
    constexpr std::chrono::seconds kPatience{5};
    set("OFF");
    auto deadline = std::chrono::steady_clock::now();
    for (double lowest = HUGE_VAL;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        const std::vector<double> values = readNumbers({"STAT", "VMON"});
        if (!has(values[0], CaenBit::Falling)) {
            return;
        }
        if (values[1] < lowest) {
            lowest = values[1];
            deadline = std::chrono::steady_clock::now() + kPatience;
        } else if (std::chrono::steady_clock::now() > deadline) {
            throw DeviceError(fmt::format("channel {} of {} is switched off, but stays at {} V", channel_,
                                          link_.address(), lowest));
        }
    }
}

}  // namespace beambench::instruments
