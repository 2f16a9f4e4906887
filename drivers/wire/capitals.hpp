#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace beambench::wire {

/// The text in capital letters. Instruments take their commands in any letter case.
[[nodiscard]] inline std::string inCapitals(std::string_view text) {
    std::string capitals(text);
    std::ranges::transform(capitals, capitals.begin(),
                           [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return capitals;
}

}  // namespace beambench::wire
