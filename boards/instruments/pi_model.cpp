#include "boards/instruments/pi_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <sstream>
#include <utility>

#include "boards/instruments/models.hpp"
#include "drivers/wire/capitals.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

// The controller's error codes.
constexpr int kBadParameter = 1;
constexpr int kUnknownCommand = 2;
constexpr int kMoveNotAllowed = 5;
constexpr int kBeyondTravel = 7;
constexpr int kStoppedByCommand = 10;
constexpr int kUnknownAxis = 15;
constexpr int kMotionError = -1024;

/// Every line of a reply but the last ends in a space.
std::string asLines(const std::vector<std::string>& lines) {
    return fmt::to_string(fmt::join(lines, " \n"));
}

}  // namespace

PiModel::PiModel(const StageSettings& settings)
    : drives_{{"1", Motor(settings, true)}, {"2", Motor(settings, false)}} {}

std::optional<std::string> PiModel::valueOf(const std::string& query, const Drive& drive) {
    const Motor& motor = drive.motor;
    // Until it is homed, an axis counts from where it was switched on.
    const double zero = motor.isHomed() ? 0 : Motor::kStartMm;
    const std::map<std::string, double> numbers{
        {"POS?", motor.mm() - zero}, {"MOV?", motor.targetMm() - zero}, {"TMN?", 0}, {"TMX?", Motor::kTravelMm}};
    const std::map<std::string, bool> flags{
        {"SVO?", drive.isServoOn}, {"FRF?", motor.isHomed()}, {"ONT?", drive.isServoOn && !motor.isMoving()}};
    if (numbers.contains(query)) {
        return fmt::format("{:.7f}", numbers.at(query));
    }
    return flags.contains(query) ? std::optional(fmt::format("{:d}", flags.at(query))) : std::nullopt;
}

std::vector<PiModel::Drive*> PiModel::drivesNamed(std::span<const std::string> names) {
    std::vector<Drive*> drives;
    for (const std::string& name : names) {
        const auto found = std::ranges::find(drives_, name, &Drive::name);
        if (found == drives_.end()) {
            error_ = kUnknownAxis;
            return {};
        }
        drives.push_back(&*found);
    }
    return names.empty() ? std::vector{&drives_.front(), &drives_.back()} : drives;
}

std::optional<std::string> PiModel::answer(const std::string& query, std::span<const std::string> names) {
    const std::map<std::string, std::string> fixed{
        {"*IDN?", fmt::format("Physik Instrumente (PI),C-884.4DC,{},1.0", kEmulatedSerial)},
        {"CSV?", "2.0"},
        {"SAI?", asLines({"1", "2"})}};
    if (fixed.contains(query)) {
        return fixed.at(query);
    }
    if (query == "ERR?") {
        return std::to_string(std::exchange(error_, 0));
    }
    std::vector<std::string> lines;
    for (const Drive* drive : drivesNamed(names)) {
        const std::optional<std::string> value = valueOf(query, *drive);
        if (!value) {
            error_ = kUnknownCommand;
            return std::nullopt;
        }
        lines.push_back(fmt::format("{}={}", drive->name, *value));
    }
    return lines.empty() ? std::nullopt : std::optional(asLines(lines));
}

int PiModel::setEach(const std::string& command, std::span<const std::string> pairs) {
    if (pairs.empty() || pairs.size() % 2 != 0) {
        return kBadParameter;
    }
    std::vector<Drive> after = drives_;
    for (std::size_t i = 0; i < pairs.size(); i += 2) {
        const auto drive = std::ranges::find(after, pairs[i], &Drive::name);
        const double value = wire::parseNumber<double>(pairs[i + 1]).value_or(NAN);
        if (drive == after.end() || std::isnan(value)) {
            return drive == after.end() ? kUnknownAxis : kBadParameter;
        }
        const double target = value + (command == "MVR" ? drive->motor.targetMm() : 0);
        if (command == "SVO") {
            drive->isServoOn = value != 0;
            drive->motor.stop();
        } else if (!drive->isServoOn || !drive->motor.isHomed()) {
            return kMoveNotAllowed;
        } else if (target < 0 || target > Motor::kTravelMm) {
            return kBeyondTravel;
        } else {
            drive->motor.moveTo(target);
        }
    }
    drives_ = after;
    return 0;
}

int PiModel::start(const std::string& command, std::span<const std::string> names) {
    const std::vector<Drive*> drives = drivesNamed(names);
    if (drives.empty()) {
        return kUnknownAxis;
    }
    if (command == "FRF" && !std::ranges::all_of(drives, &Drive::isServoOn)) {
        return kMoveNotAllowed;
    }
    for (Drive* drive : drives) {
        command == "FRF" ? drive->motor.home() : drive->motor.stop();
    }
    return command == "FRF" ? 0 : kStoppedByCommand;
}

std::optional<std::string> PiModel::handle(std::string_view line) {
    for (Drive& drive : drives_) {
        drive.motor.advance();
        if (drive.motor.takeStall()) {
            drive.isServoOn = false;
            error_ = kMotionError;
        }
    }
    std::istringstream text{std::string(line)};
    std::string command;
    text >> command;
    command = wire::inCapitals(command);
    const std::vector<std::string> arguments{std::istream_iterator<std::string>(text), {}};
    if (command.ends_with('?')) {
        return answer(command, arguments);
    }
    int error = command.empty() ? 0 : kUnknownCommand;
    if (command == "SVO" || command == "MOV" || command == "MVR") {
        error = setEach(command, arguments);
    } else if (command == "FRF" || command == "HLT" || command == "STP") {
        error = start(command, arguments);
    }
    error_ = error != 0 ? error : error_;
    return std::nullopt;
}

}  // namespace beambench::emulator
