#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace beambench::bench {

/// A count with the words that agree with it: counted(1, "fill is", "fills are") gives "1 fill is".
[[nodiscard]] std::string counted(std::integral auto count, std::string_view one, std::string_view many) {
    return std::to_string(count).append(" ").append(count == 1 ? one : many);
}

}  // namespace beambench::bench
