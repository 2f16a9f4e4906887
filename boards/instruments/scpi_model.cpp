#include "boards/instruments/scpi_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "drivers/wire/capitals.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

constexpr std::string_view kIllegalValue = R"(-224,"Illegal parameter value")";
constexpr std::string_view kBlanks = " \t\r";

std::string_view withoutBlanks(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Returns the text before the first of the `separators`, and leaves in `text` what follows that separator.
std::string_view takeUpTo(std::string_view& text, std::string_view separators) {
    const std::string_view first = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(std::min(first.size() + 1, text.size()));
    return first;
}

bool isQuoted(std::string_view text) {
    return text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front();
}

}  // namespace

ScpiModel::ScpiModel(std::string identity) {
    addTextQuery("*IDN", [identity = std::move(identity)](std::string_view /*none*/) { return identity; });
    addTextQuery("*OPC", [](std::string_view /*none*/) { return "1"; });
    addTextQuery("SYSTem:ERRor[:NEXT]", [this](std::string_view /*none*/) {
        errors_.resize(std::max<std::size_t>(errors_.size(), 1), R"(+0,"No error")");
        std::string oldest = errors_.front();
        errors_.pop_front();
        return oldest;
    });
    addCommand("*CLS", [this](std::string_view /*none*/) { errors_.clear(); });
    addCommand("STATus:PRESet", [](std::string_view /*none*/) {});
}

void ScpiModel::refuse(std::string_view error) {
    constexpr std::size_t kQueue = 20;
    if (errors_.size() < kQueue) {
        errors_.emplace_back(error);
    }
}

ScpiModel::Pattern ScpiModel::parse(std::string_view header) {
    Pattern pattern;
    int brackets = 0;
    bool inWord = false;
    for (const char c : header) {
        const bool isLetter = std::string_view("[]:").find(c) == std::string_view::npos;
        brackets += (c == '[' ? 1 : 0) - (c == ']' ? 1 : 0);
        if (c == '1' && !inWord && !pattern.empty()) {
            pattern.back().takesNumber = true;
            continue;
        }
        if (isLetter && !inWord) {
            pattern.push_back({.isOptional = brackets > 0});
        }
        if (isLetter) {
            pattern.back().longForm += wire::inCapitals({&c, 1});
            pattern.back().shortForm.append(c >= 'a' && c <= 'z' ? 0 : 1, c);
        }
        inWord = isLetter;
    }
    return pattern;
}

bool ScpiModel::matches(const Pattern& pattern, std::string_view sent) {
    if (sent.ends_with(':')) {
        return false;
    }
    for (const Node& node : pattern) {
        std::string_view rest = sent;
        std::string_view word = takeUpTo(rest, ":");
        word.remove_suffix(node.takesNumber && word.ends_with('1') ? 1 : 0);
        if (word == node.shortForm || word == node.longForm) {
            sent = rest;
        } else if (!node.isOptional) {
            return false;
        }
    }
    return sent.empty();
}

std::optional<std::string> ScpiModel::handle(std::string_view line) {
    const std::string capitals = wire::inCapitals(line);
    std::optional<std::string> replies;
    std::string branch;  // A header without a leading colon goes on in the branch of the header before it.
    for (std::string_view rest = capitals; !rest.empty();) {
        std::string_view argument = withoutBlanks(takeUpTo(rest, ";"));
        const std::string_view sent = takeUpTo(argument, kBlanks);
        if (sent.empty()) {
            continue;
        }
        std::string header(sent.substr(sent.starts_with(':') ? 1 : 0));
        if (!header.starts_with('*')) {
            header.insert(0, sent.starts_with(':') ? "" : branch);
            branch = header.substr(0, header.rfind(':') + 1);
        }
        if (const std::optional<std::string> reply = obey(header, withoutBlanks(argument))) {
            replies = replies ? *replies + ';' + *reply : *reply;
        }
    }
    return replies;
}

std::optional<std::string> ScpiModel::obey(std::string_view header, std::string_view argument) {
    const bool isQuery = header.ends_with('?');
    header.remove_suffix(isQuery ? 1 : 0);
    for (const Command& command : commands_) {
        if (command.isQuery == isQuery && matches(command.header, header)) {
            std::string reply = command.run(argument);
            return isQuery ? std::optional(std::move(reply)) : std::nullopt;
        }
    }
    refuse(R"(-113,"Undefined header")");
    return std::nullopt;
}

void ScpiModel::addTextQuery(std::string_view header, std::function<std::string(std::string_view)> answer) {
    commands_.push_back({parse(header), true, std::move(answer)});
}

void ScpiModel::addQuery(std::string_view header, std::function<double(std::string_view)> answer) {
    addTextQuery(header, [answer = std::move(answer)](std::string_view argument) {
        return fmt::format("{:+.6E}", answer(argument));
    });
}

void ScpiModel::addCommand(std::string_view header, std::function<void(std::string_view)> act) {
    commands_.push_back({parse(header), false, [act = std::move(act)](std::string_view argument) {
                             act(argument);
                             return std::string();
                         }});
}

void ScpiModel::addNumber(std::string_view header, double& value, double least, std::function<double()> most) {
    addQuery(header, [&value](std::string_view /*none*/) { return value; });
    addCommand(header, [this, &value, least, most = std::move(most)](std::string_view argument) {
        const double given = wire::parseSigned<double>(argument).value_or(NAN);
        if (given >= least && given <= most()) {
            value = given;
        } else {
            refuse(std::isnan(given) ? R"(-104,"Data type error")" : R"(-222,"Data out of range")");
        }
    });
}

void ScpiModel::addNumber(std::string_view header, double& value, double least, double most) {
    addNumber(header, value, least, [most] { return most; });
}

void ScpiModel::addSwitch(std::string_view header, double& value) {
    addTextQuery(header, [&value](std::string_view /*none*/) { return value != 0 ? "1" : "0"; });
    addCommand(header, [this, &value](std::string_view argument) {
        if (argument == "ON" || argument == "1") {
            value = 1;
        } else if (argument == "OFF" || argument == "0") {
            value = 0;
        } else {
            refuse(kIllegalValue);
        }
    });
}

void ScpiModel::addWord(std::string_view header, std::string& value, const std::vector<std::string_view>& words) {
    std::vector<Pattern> patterns(words.size());
    std::ranges::transform(words, patterns.begin(), parse);
    addTextQuery(header, [&value](std::string_view /*none*/) { return value; });
    addCommand(header, [this, &value, patterns = std::move(patterns)](std::string_view argument) {
        const bool quoted = isQuoted(argument);
        const std::string_view word = quoted ? argument.substr(1, argument.size() - 2) : argument;
        const auto found = std::ranges::find_if(patterns, [&](const Pattern& own) { return matches(own, word); });
        if (found == patterns.end() || quoted != isQuoted(value)) {
            refuse(kIllegalValue);
        } else {
            value = quoted ? '"' + found->front().shortForm + '"' : found->front().shortForm;
        }
    });
}

}  // namespace beambench::emulator
