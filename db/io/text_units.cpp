#include "db/io/text_units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "db/io/text_rows.hpp"

namespace beambench::db {
namespace {

struct UnitPrefix {
    std::string_view text;
    double factor;
};

/// For each factor, the first entry is its usual symbol.
constexpr auto kUnitPrefixes = std::to_array<UnitPrefix>(
    {{"", 1},         {"f", 1e-15},    {"femto", 1e-15}, {"p", 1e-12}, {"pico", 1e-12}, {"piko", 1e-12},
     {"n", 1e-9},     {"nano", 1e-9},  {"µ", 1e-6},      {"μ", 1e-6},  {"Μ", 1e-6},     {"u", 1e-6},
     {"mu", 1e-6},    {"micro", 1e-6}, {"mikro", 1e-6},  {"m", 1e-3},  {"milli", 1e-3}, {"c", 1e-2},
     {"centi", 1e-2}, {"k", 1e3},      {"kilo", 1e3}});

struct UnitSpelling {
    std::string_view text;
    const char* base;
    double factor = 1;
};

/// Spellings of three letters or more may also have a plural.
constexpr auto kUnitSpellings = std::to_array<UnitSpelling>(
    {{"s", "s"},          {"sec", "s"},  {"second", "s"},  {"seconde", "s"},  {"secondi", "s"},
     {"segundo", "s"},    {"sek", "s"},  {"sekunde", "s"}, {"sekunden", "s"}, {"minute", "s", 60},
     {"hour", "s", 3600}, {"v", "V"},    {"volt", "V"},    {"a", "A"},        {"ampere", "A"},
     {"w", "W"},          {"watt", "W"}, {"m", "m"},       {"metre", "m"},    {"meter", "m"}});

/// Replaces square brackets by round ones, and also the full-width ones that a Chinese or Japanese keyboard gives.
std::string withRoundBrackets(std::string_view written) {
    std::string text(written);
    for (const auto& [other, round] : {std::pair{"（", '('}, {"）", ')'}, {"[", '('}, {"]", ')'}}) {
        for (std::size_t at = 0; (at = text.find(other, at)) != std::string::npos;) {
            text.replace(at, std::string_view(other).size(), 1, round);
        }
    }
    return text;
}

std::optional<WrittenUnit> unitSpelt(std::string_view written) {
    std::string text = lowerCase(written);
    std::erase_if(text, [](char c) { return std::string_view(" .-_$\\{}").find(c) != std::string_view::npos; });
    for (const UnitPrefix& prefix : kUnitPrefixes) {
        if (!text.starts_with(prefix.text)) {
            continue;
        }
        std::string_view rest = std::string_view(text).substr(prefix.text.size());
        rest.remove_suffix(rest.size() > 3 && rest.ends_with('s') ? 1 : 0);
        const auto* const found = std::ranges::find(kUnitSpellings, rest, &UnitSpelling::text);
        if (found != kUnitSpellings.end() && (prefix.text != "c" || rest == "m")) {
            return WrittenUnit{found->base, prefix.factor * found->factor};
        }
    }
    return std::nullopt;
}

}  // namespace

std::string WrittenUnit::name() const {
    const auto* const prefix = std::ranges::find(kUnitPrefixes, factor, &UnitPrefix::factor);
    return prefix != kUnitPrefixes.end() ? fmt::format("{}{}", prefix->text, base)
                                         : fmt::format("{:g} {}", factor, base);
}

std::optional<NumberAndUnit> parseNumberAndUnit(std::string_view cell) {
    constexpr std::size_t kLongestCell = 64;
    const std::string_view digits = withoutUnit(cell);
    const std::optional<double> number =
        cell.size() <= kLongestCell && !digits.empty() ? parseDecimal(digits) : std::nullopt;
    const std::optional<WrittenUnit> unit = number ? unitSpelt(cell.substr(digits.size())) : std::nullopt;
    return number && unit ? std::optional(NumberAndUnit{*number, *unit}) : std::nullopt;
}

std::optional<WrittenUnit> parseUnit(std::string_view text) {
    constexpr std::size_t kLongestUnit = 32;
    if (text.size() > kLongestUnit) {
        return std::nullopt;
    }
    std::string plain = withRoundBrackets(text);
    std::erase_if(plain, [](char c) { return c == '(' || c == ')' || c == ' ' || c == '*'; });
    plain.erase(0, plain.starts_with('x') ? 1 : 0);
    if (plain.starts_with("10^")) {
        plain.replace(0, 3, "1e");
    }
    if (const std::optional<NumberAndUnit> scaled = parseNumberAndUnit(plain);
        scaled && std::isnormal(scaled->number) && scaled->number > 0) {
        return WrittenUnit{scaled->unit.base, scaled->number * scaled->unit.factor};
    }
    return unitSpelt(text.starts_with('x') ? "" : plain);
}

NameAndUnit splitUnit(std::string_view heading) {
    const std::string text = withRoundBrackets(heading);
    if (const std::size_t open = text.rfind('('); open != std::string::npos) {
        const std::size_t close = std::min(text.find(')', open), text.size());
        return {text.substr(0, open) + text.substr(std::min(close + 1, text.size())),
                text.substr(open + 1, close - open - 1)};
    }
    for (const std::string_view mark : {"/", " in "}) {
        if (const std::size_t at = lowerCase(text).find(mark); at != std::string::npos) {
            return {text.substr(0, at), text.substr(at + mark.size())};
        }
    }
    return {text, ""};
}

}  // namespace beambench::db
