#include "drivers/instruments/zaber_axis.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <numeric>
#include <sstream>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

ZaberAxis::Reply askZaber(Transport& transport, unsigned device, unsigned axis, std::string_view command) {
    constexpr int kMostOtherLines = 100;
    transport.write(fmt::format("/{} {} {}\r\n", device, axis, command));
    for (int line = 0; line < kMostOtherLines; ++line) {
        if (const auto reply = ZaberAxis::parse(readLine(transport));
            reply && reply->device == device && reply->axis == axis) {
            return *reply;
        }
    }
    throw DeviceError(fmt::format("{} lines came, and none is the reply of device {}", kMostOtherLines, device));
}

/// A warning that starts with F is a fault. The others do not keep an axis from moving.
std::string faultOf(const std::string& warning) {
    const std::map<std::string, std::string> known{{"FS", "it has stalled"},
                                                   {"FD", "its motor's driver is off"},
                                                   {"FE", "a limit switch is in the wrong state"},
                                                   {"FQ", "its encoder has failed"}};
    const auto found = known.find(warning);
    return warning.starts_with('F') ? fmt::format("{} (Zaber's warning {})",
                                                  found != known.end() ? found->second : "it has a fault", warning)
                                    : "";
}

}  // namespace

std::optional<ZaberAxis::Reply> ZaberAxis::parse(std::string_view line) {
    if (line.starts_with('#') || line.starts_with('!')) {
        return std::nullopt;
    }
    const auto damaged = [whole = line] {
        return DeviceError(fmt::format("'{:.80}' is not a Zaber device's reply", whole));
    };
    if (!line.starts_with('@')) {
        throw damaged();
    }
    line.remove_prefix(1);
    // A checksum brings the sum of the bytes to 0.
    if (const std::size_t colon = line.rfind(':'); colon != std::string_view::npos) {
        const auto sum = wire::parseNumber<std::uint8_t>(line.substr(colon + 1), 16);
        line = line.substr(0, colon);
        if (!sum || std::accumulate(line.begin(), line.end(), int{*sum}) % 256 != 0) {
            throw damaged();
        }
    }
    std::istringstream words{std::string(line)};
    Reply reply;
    std::string flag;
    std::string state;
    words >> reply.device >> reply.axis >> flag >> state >> reply.warning >> std::ws;
    std::getline(words, reply.data);
    if (!words || (flag != "OK" && flag != "RJ") || (state != "IDLE" && state != "BUSY")) {
        throw damaged();
    }
    reply.isAccepted = flag == "OK";
    reply.isBusy = state == "BUSY";
    return reply;
}

std::string ZaberAxis::greet(unsigned device, Transport& transport) {
    const Reply model = askZaber(transport, device, 0, "get deviceid");
    // Old firmware does not know its serial number.
    const Reply serial = askZaber(transport, device, 0, "get system.serial");
    return fmt::format("Zaber,device type {},{}", model.data, serial.isAccepted ? serial.data : "");
}

ZaberAxis::Reply ZaberAxis::send(const std::string& command) {
    Reply reply;
    link_.talk(command, [&](Transport& transport) { reply = askZaber(transport, device_, axis_, command); });
    if (!reply.isAccepted) {
        throw DeviceError(fmt::format("{} refuses '{}' for device {}, axis {}: {:.80}", link_.address(), command,
                                      device_, axis_, reply.data));
    }
    return reply;
}

AxisStatus ZaberAxis::status() {
    const Reply position = send("get pos");
    const auto microsteps = wire::parseNumber<std::int64_t>(position.data);
    if (!microsteps) {
        throw DeviceError(fmt::format("{} gives '{:.80}' as its position", link_.address(), position.data));
    }
    // A reply shows only the gravest warning, which may hide WR, the one for an axis that is not homed.
    const bool mayHide = position.warning != "--" && position.warning != "WR";
    const std::string warnings = mayHide ? send("warnings").data : position.warning;
    return {static_cast<double>(*microsteps) * mmPerMicrostep_, position.isBusy,
            warnings.find("WR") == std::string::npos, faultOf(position.warning)};
}

// An old fault would be taken for one of the new move.
void ZaberAxis::home() {
    send("warnings clear");
    send("home");
}

void ZaberAxis::moveTo(double mm) {
    send("warnings clear");
    send(fmt::format("move abs {}", std::llround(mm / mmPerMicrostep_)));
}

}  // namespace beambench::instruments
