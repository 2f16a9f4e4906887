#include "drivers/instruments/pi_axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

std::string askPi(Transport& transport, std::string_view query) {
    transport.write(fmt::format("{}\n", query));
    return readLine(transport);
}

std::string meaningOf(const std::string& error) {
    const std::map<std::string, std::string> known{{"5", "the axis is not homed, or its servo is off"},
                                                   {"7", "the position is beyond the axis's travel"},
                                                   {"15", "it has no such axis"},
                                                   {"-1024", "the axis cannot follow its target"}};
    const auto found = known.find(error);
    return fmt::format("PI's error {:.20}{}", error, found != known.end() ? ", " + found->second : "");
}

}  // namespace

std::string PiAxis::greet(Transport& transport) {
    std::string identity = askPi(transport, "*IDN?");
    if (identity.find("Physik Instrumente") == std::string::npos) {
        throw DeviceError(fmt::format("the instrument there is '{:.80}', and not a controller by PI", identity));
    }
    return identity;
}

PiAxis::PiAxis(Link& link, std::string name) : link_(link), name_(std::move(name)) {
    if (name_.empty() ||
        !std::ranges::all_of(name_, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; })) {
        throw InputError(fmt::format("'{}' is not the name of a PI controller's axis, such as 1 or X", name_));
    }
}

double PiAxis::ask(std::string_view query) {
    const std::string line = fmt::format("{} {}", query, name_);
    std::string reply;
    link_.talk(line, [&](Transport& transport) { reply = askPi(transport, line); });
    // The reply is AXIS=VALUE.
    const std::size_t start = reply.find_first_not_of("= +", std::min(reply.find('='), reply.size()));
    const double value = wire::parseNumber<double>(reply.substr(std::min(start, reply.size()))).value_or(NAN);
    if (!std::isfinite(value)) {
        throw DeviceError(fmt::format("{} answers {} with '{:.80}'", link_.address(), line, reply));
    }
    return value;
}

void PiAxis::send(const std::string& command, int expected) {
    std::string error;
    link_.talk(command, [&](Transport& transport) {
        // The controller keeps its last error until it is asked, so an old one is read away first.
        std::ignore = askPi(transport, "ERR?");
        transport.write(command + '\n');
        error = askPi(transport, "ERR?");
    });
    if (error != "0" && error != std::to_string(expected)) {
        throw DeviceError(fmt::format("{} refuses {}: {}", link_.address(), command, meaningOf(error)));
    }
}

AxisStatus PiAxis::status() {
    // The position is read last, so that it is the final one once the axis is at rest.
    const bool isDriven = ask("SVO?") != 0;
    const bool moving = isDriven && ask("ONT?") == 0;
    const bool homed = ask("FRF?") != 0;
    return {ask("POS?"), moving, homed, homed && !isDriven ? "its servo is off, as it is after a stall" : ""};
}

void PiAxis::switchServoOn() {
    if (ask("SVO?") == 0) {
        send(fmt::format("SVO {} 1", name_));
    }
}

void PiAxis::home() {
    switchServoOn();
    send("FRF " + name_);
}

void PiAxis::moveTo(double mm) {
    switchServoOn();
    send(fmt::format("MOV {} {:.6f}", name_, mm));
}

void PiAxis::stop() {
    constexpr int kStoppedByCommand = 10;
    send("HLT " + name_, kStoppedByCommand);
}

}  // namespace beambench::instruments
