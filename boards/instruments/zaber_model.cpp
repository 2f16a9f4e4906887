#include "boards/instruments/zaber_model.hpp"

#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <map>
#include <numeric>
#include <sstream>

#include "boards/instruments/models.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

std::int64_t microstepsIn(double mm) {
    return std::llround(mm * 1000 / ZaberModel::kMicrostepUm);
}

/// A command's words, with the device, the axis and the message's number taken from their front.
struct ZaberCommand {
    unsigned device = 0;
    unsigned axis = 0;
    std::optional<unsigned> message;
    std::vector<std::string> words;

    /// Nothing for a line that a device ignores: one without a slash in front, or with a wrong checksum.
    static std::optional<ZaberCommand> parse(std::string_view line) {
        if (!line.starts_with('/')) {
            return std::nullopt;
        }
        line = line.substr(1, line.find('\r') - 1);
        if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
            const auto sum = wire::parseNumber<std::uint8_t>(line.substr(colon + 1), 16);
            line = line.substr(0, colon);
            if (!sum || std::accumulate(line.begin(), line.end(), int{*sum}) % 256 != 0) {
                return std::nullopt;
            }
        }
        std::istringstream text{std::string(line)};
        ZaberCommand command{.words = {std::istream_iterator<std::string>(text), {}}};
        command.device = command.takeNumber().value_or(0);
        command.axis = command.takeNumber().value_or(0);
        command.message = command.takeNumber();
        return command;
    }

    std::optional<unsigned> takeNumber() {
        const auto number = words.empty() ? std::nullopt : wire::parseNumber<unsigned>(words.front());
        words.erase(words.begin(), words.begin() + (number ? 1 : 0));
        return number;
    }
};

}  // namespace

ZaberModel::ZaberModel(const StageSettings& settings)
    : devices_{{Motor(settings, true)}, {Motor(settings, false)}} {}

std::vector<std::string> ZaberModel::Device::warnings() const {
    std::vector<std::string> all(hasStalled ? 1 : 0, "FS");
    all.resize(all.size() + (motor.isHomed() ? 0 : 1), "WR");
    return all;
}

std::string ZaberModel::Device::get(const std::string& setting) const {
    // Until it is homed, a device takes itself to be at the far end.
    const std::map<std::string, std::string> settings{
        {"pos", std::to_string(
                    microstepsIn(motor.isHomed() ? motor.mm() : motor.mm() - Motor::kStartMm + Motor::kTravelMm))},
        {"limit.min", "0"},
        {"limit.max", std::to_string(microstepsIn(Motor::kTravelMm))},
        {"resolution", "64"},
        {"deviceid", "0"},
        {"version", "6.32"},
        {"system.axiscount", "1"},
        {"system.serial", std::string(kEmulatedSerial)}};
    const auto found = settings.find(setting);
    return found != settings.end() ? found->second : "BADCOMMAND";
}

std::string ZaberModel::Device::move(const std::string& how, const std::string& amount) {
    if (how != "abs" && how != "rel") {
        return "BADCOMMAND";
    }
    const auto given = wire::parseNumber<std::int32_t>(amount);
    const std::int64_t target = given.value_or(0) + (how == "rel" ? microstepsIn(motor.mm()) : 0);
    if (!given || !motor.isHomed() || target < 0 || target > microstepsIn(Motor::kTravelMm)) {
        return "BADDATA";
    }
    motor.moveTo(static_cast<double>(target) * kMicrostepUm / 1000);
    return "0";
}

std::string ZaberModel::Device::obey(std::span<const std::string> words) {
    const std::string all = fmt::to_string(fmt::join(words, " "));
    if (all == "warnings" || all == "warnings clear") {
        std::vector<std::string> listed = warnings();
        listed.insert(listed.begin(), fmt::format("{:02}", listed.size()));
        hasStalled = hasStalled && all == "warnings";
        return fmt::to_string(fmt::join(listed, " "));
    }
    if (words.size() == 2 && words[0] == "get") {
        return get(words[1]);
    }
    if (words.size() == 3 && words[0] == "move") {
        return move(words[1], words[2]);
    }
    if (all == "home") {
        motor.home();
    } else if (all == "stop" || all == "estop") {
        motor.stop();
    } else if (!all.empty()) {
        return "BADCOMMAND";
    }
    return "0";
}

std::optional<std::string> ZaberModel::handle(std::string_view line) {
    const std::optional<ZaberCommand> command = ZaberCommand::parse(line);
    std::vector<std::string> replies;
    for (unsigned number = 1; command && number <= devices_.size(); ++number) {
        if (command->device != 0 && command->device != number) {
            continue;
        }
        Device& device = devices_[number - 1];
        device.motor.advance();
        device.hasStalled = device.motor.takeStall() || device.hasStalled;
        const std::string data = command->axis > 1 ? "BADAXIS" : device.obey(command->words);
        const std::vector<std::string> warnings = device.warnings();
        replies.push_back(fmt::format("@{:02} {}{} {} {} {} {}\r", number, command->axis,
                                      command->message ? fmt::format(" {:02}", *command->message) : "",
                                      data.starts_with("BAD") ? "RJ" : "OK",
                                      device.motor.isMoving() ? "BUSY" : "IDLE",
                                      warnings.empty() ? "--" : warnings.front(), data));
    }
    return replies.empty() ? std::nullopt : std::optional(fmt::to_string(fmt::join(replies, "\n")));
}

}  // namespace beambench::emulator
