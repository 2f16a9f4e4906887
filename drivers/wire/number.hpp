#pragma once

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

}  // namespace beambench::wire
