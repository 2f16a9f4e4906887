#include "boards/instruments/scpi_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "drivers/wire/number.hpp"

namespace beambench::emulator {

ScpiModel::ScpiModel(std::string identity) {
    handlers_["*IDN?"] = [identity = std::move(identity)](std::string_view /*none*/) { return identity; };
    handlers_["*OPC?"] = [](std::string_view /*none*/) { return "1"; };
    handlers_["SYST:ERR?"] = [this](std::string_view /*none*/) {
        errors_.resize(std::max<std::size_t>(errors_.size(), 1), R"(+0,"No error")");
        std::string oldest = errors_.front();
        errors_.pop_front();
        return oldest;
    };
    addCommand("*CLS", [this](std::string_view /*none*/) { errors_.clear(); });
}

void ScpiModel::refuse(std::string_view error) {
    constexpr std::size_t kQueue = 20;
    if (errors_.size() < kQueue) {
        errors_.emplace_back(error);
    }
}

std::optional<std::string> ScpiModel::handle(std::string_view line) {
    std::string upper(line.substr(std::min(line.find_first_not_of(" :"), line.size())));
    upper.erase(upper.find_last_not_of(" \r") + 1);
    std::ranges::transform(upper, upper.begin(),
                           [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    const std::string_view header = std::string_view(upper).substr(0, upper.find(' '));
    if (const auto handler = handlers_.find(header); handler != handlers_.end()) {
        return handler->second(
            std::string_view(upper).substr(std::min(upper.find_first_not_of(' ', header.size()), upper.size())));
    }
    if (!header.empty()) {
        refuse(R"(-113,"Undefined header")");
    }
    return std::nullopt;
}

void ScpiModel::addQuery(const std::string& header, std::function<double(std::string_view)> answer) {
    handlers_[header] = [answer = std::move(answer)](std::string_view argument) {
        return fmt::format("{:+.6E}", answer(argument));
    };
}

void ScpiModel::addCommand(const std::string& header, std::function<void(std::string_view)> act) {
    handlers_[header] = [act = std::move(act)](std::string_view argument) {
        act(argument);
        return std::nullopt;
    };
}

void ScpiModel::addNumber(const std::string& header, double& value, double least, std::function<double()> most) {
    addQuery(header + '?', [&value](std::string_view /*none*/) { return value; });
    addCommand(header, [this, &value, least, most = std::move(most)](std::string_view argument) {
        const double given =
            wire::parseNumber<double>(argument == "ON" ? "1" : (argument == "OFF" ? "0" : argument)).value_or(NAN);
        if (given >= least && given <= most()) {
            value = given;
        } else {
            refuse(std::isnan(given) ? R"(-104,"Data type error")" : R"(-222,"Data out of range")");
        }
    });
}

void ScpiModel::addNumber(const std::string& header, double& value, double least, double most) {
    addNumber(header, value, least, [most] { return most; });
}

void ScpiModel::addWord(const std::string& header, std::string& value, std::vector<std::string> words) {
    handlers_[header + '?'] = [&value](std::string_view /*none*/) { return value; };
    addCommand(header, [this, &value, words = std::move(words)](std::string_view argument) {
        if (std::ranges::count(words, argument) != 0) {
            value = argument;
        } else {
            refuse(R"(-224,"Illegal parameter value")");
        }
    });
}

}  // namespace beambench::emulator
