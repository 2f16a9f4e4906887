#include "boards/instruments/caen_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "drivers/wire/number.hpp"

namespace beambench::emulator {

/// A channel's numeric setting, and how the supply writes it.
struct CaenModel::Number {
    std::string_view name;
    double Channel::* member;
    double least;
    double most;
    int width;
    int decimals;
};

namespace {

/// A command's fields, such as CH:1, by their names.
std::map<std::string, std::string> fieldsIn(std::string_view line) {
    std::map<std::string, std::string> fields;
    std::istringstream text{std::string(line.substr(0, line.find('\r')))};
    for (std::string field; std::getline(text, field, ',');) {
        const std::size_t colon = std::min(field.find(':'), field.size());
        fields[field.substr(0, colon)] = field.substr(std::min(colon + 1, field.size()));
    }
    return fields;
}

}  // namespace

CaenModel::CaenModel(const SupplySettings& settings, double breakdownVolts)
    : InstrumentModel("N1470"), settings_(settings), breakdownVolts_(breakdownVolts) {}

const CaenModel::Number* CaenModel::numberNamed(std::string_view name) {
    static constexpr std::array<Number, 6> kNumbers{{{"VSET", &Channel::setVolts, 0, 8000, 6, 1},
                                                     {"ISET", &Channel::limitMicroamps, 0, 3000, 7, 2},
                                                     {"MAXV", &Channel::mostVolts, 0, 8100, 4, 0},
                                                     {"RUP", &Channel::upVoltsPerSecond, 1, 500, 3, 0},
                                                     {"RDW", &Channel::downVoltsPerSecond, 1, 500, 3, 0},
                                                     {"TRIP", &Channel::tripSeconds, 0, 1000, 6, 1}}};
    const auto* found = std::ranges::find(kNumbers, name, &Number::name);
    return found != kNumbers.end() ? found : nullptr;
}

double CaenModel::microamps(std::size_t channel, double volts) const {
    return 1e6 * (channel == 0 ? sensorAmps(volts, breakdownVolts_, settings_) : volts / 1e8);
}

CaenModel::Channel CaenModel::after(std::size_t channel, double seconds) const {
    Channel own = channels_.at(channel);
    own.volts = std::clamp(own.targetVolts(), own.volts - (seconds * own.downVoltsPerSecond),
                           own.volts + (seconds * own.upVoltsPerSecond));
    if (microamps(channel, own.volts) <= own.limitMicroamps) {
        own.secondsAtLimit = 0;
        return own;
    }
    // At its current limit the channel holds the voltage down, until its trip time has passed.
    double low = 0;
    while (own.volts - low > 1e-4) {
        const double middle = (low + own.volts) / 2;
        (microamps(channel, middle) > own.limitMicroamps ? own.volts : low) = middle;
    }
    own.secondsAtLimit += std::max(seconds, 1e-9);
    if (own.isOn && own.secondsAtLimit > own.tripSeconds) {
        own.isOn = false;
        own.hasTripped = true;
        own.volts = own.isKilledAtTrip ? 0 : own.volts;
    }
    return own;
}

double CaenModel::secondsSinceLast() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - last_).count();
}

std::string CaenModel::effect() const {
    return fmt::format("bias {}", after(0, secondsSinceLast()).volts);
}

std::optional<std::string> CaenModel::readBoard(std::string_view parameter) const {
    const std::map<std::string_view, std::string_view> values{
        {"BDNAME", "N1470"}, {"BDNCH", "4"},
        {"BDFREL", "01.0"},  {"BDSNUM", kEmulatedSerial},
        {"BDCTR", "REMOTE"}, {"BDILK", settings_.interlock == Interlock::Open ? "YES" : "NO"}};
    return values.contains(parameter) ? std::optional<std::string>(values.at(parameter)) : std::nullopt;
}

std::optional<std::string> CaenModel::read(std::size_t channel, std::string_view parameter) const {
    const Channel& own = channels_.at(channel);
    if (const Number* number = numberNamed(parameter)) {
        return fmt::format("{:0{}.{}f}", own.*number->member, number->width, number->decimals);
    }
    const bool isLimited = own.isOn && own.secondsAtLimit > 0;
    unsigned status = 0;
    for (const auto& [bit, isSet] : {std::pair{0, own.isOn},
                                     {1, own.volts < own.targetVolts() && !isLimited},
                                     {2, own.volts > own.targetVolts()},
                                     {3, isLimited},
                                     {6, own.isOn && own.setVolts > own.mostVolts},
                                     {7, own.hasTripped},
                                     {12, settings_.interlock == Interlock::Open}}) {
        status |= isSet ? 1U << bit : 0;
    }
    const std::map<std::string_view, std::string> values{
        {"VMON", fmt::format("{:06.1f}", own.volts)},
        {"IMON", fmt::format("{:07.2f}", std::min(microamps(channel, own.volts), own.limitMicroamps))},
        {"PDWN", own.isKilledAtTrip ? "KILL" : "RAMP"},
        {"POL", "+"},
        {"STAT", fmt::format("{:05}", status)}};
    return values.contains(parameter) ? std::optional(values.at(parameter)) : std::nullopt;
}

std::string CaenModel::set(std::size_t channel, std::string_view parameter, std::string_view value) {
    Channel& own = channels_.at(channel);
    if (const Number* number = numberNamed(parameter)) {
        const double given = wire::parseNumber<double>(value).value_or(NAN);
        if (!(given >= number->least && given <= number->most)) {
            return "VAL:ERR";
        }
        const double steps = std::pow(10, number->decimals);
        own.*number->member = std::round(given * steps) / steps;
    } else if (parameter == "ON" || parameter == "OFF") {
        own.isOn = parameter == "ON" && settings_.interlock == Interlock::Closed;
        own.hasTripped = own.hasTripped && !own.isOn;
    } else if (parameter == "PDWN" && (value == "KILL" || value == "RAMP")) {
        own.isKilledAtTrip = value == "KILL";
    } else {
        return parameter == "PDWN" ? "VAL:ERR" : "PAR:ERR";
    }
    return "CMD:OK";
}

std::optional<std::string> CaenModel::handle(std::string_view line) {
    const double seconds = secondsSinceLast();
    last_ = std::chrono::steady_clock::now();
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        channels_.at(c) = after(c, seconds);
    }
    std::map<std::string, std::string> fields = fieldsIn(line);
    if (wire::parseNumber<unsigned>(fields["$BD"]) != 0U) {
        return std::nullopt;  // It is for another board of the chain.
    }
    const std::string& parameter = fields["PAR"];
    const std::size_t channel = wire::parseNumber<std::size_t>(fields["CH"]).value_or(channels_.size());
    const bool isOfBoard = parameter.starts_with("BD");
    std::string reply = "CMD:ERR";
    if (!isOfBoard && channel >= channels_.size()) {
        reply = "CH:ERR";
    } else if (fields["CMD"] == "MON") {
        const std::optional<std::string> value = isOfBoard ? readBoard(parameter) : read(channel, parameter);
        reply = value ? "CMD:OK,VAL:" + *value : "PAR:ERR";
    } else if (fields["CMD"] == "SET" && parameter == "BDCLR") {
        std::ranges::for_each(channels_, [](Channel& own) { own.hasTripped = false; });
        reply = "CMD:OK";
    } else if (fields["CMD"] == "SET") {
        reply = isOfBoard ? "PAR:ERR" : set(channel, parameter, fields["VAL"]);
    }
    return fmt::format("#BD:00,{}\r", reply);
}

}  // namespace beambench::emulator
