#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string_view>

namespace beambench::wire {

/// Returns nothing unless the whole text is a number of that type. For an integer, a base may be given.
template <class Number, class... Base>
[[nodiscard]] std::optional<Number> parseNumber(std::string_view text, Base... base) {
    const char* end = text.data() + text.size();
    Number value{};
    const auto parsed = std::from_chars(text.data(), end, value, base...);
    return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

/// As parseNumber(), for a number that may have a plus sign in front, as instruments send them.
template <class T>
[[nodiscard]] std::optional<T> parseSigned(std::string_view text) {
    return parseNumber<T>(text.substr(text.starts_with('+') ? 1 : 0));
}

/// Rounds to the 7 digits that a float holds, so that a period of 9.99999972e-10 s becomes the 1e-9 s that was
/// meant.
[[nodiscard]] inline double withDigitsOfFloat(double value) {
    std::array<char, 32> text{};
    const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, 6).ptr;
    return parseNumber<double>({text.data(), end}).value_or(value);
}

}  // namespace beambench::wire
