#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// An enumeration whose values count from 0 in the order of their names.
struct Choice {
    template <class Enum>
        requires std::is_same_v<std::underlying_type_t<Enum>, std::uint8_t>
    Choice(Enum& enumeration, std::vector<std::string_view> valueNames)
        : value(reinterpret_cast<std::uint8_t*>(&enumeration)), names(std::move(valueNames)) {}

    std::uint8_t* value;
    std::vector<std::string_view> names;
};

struct Field {
    std::string_view key;
    std::variant<std::uint32_t*, std::uint64_t*, std::int64_t*, double*, std::string*, std::vector<std::uint32_t>*,
                 std::vector<double>*, std::vector<std::string>*, Choice>
        target;
    std::string_view meaning;
    double least = 0;  ///< for numbers, and each number of a list
    double most = 0;
    std::uint32_t multipleOf = 1;
};

/// Every setting, pointing into `settings`, in the order of the documentation.
[[nodiscard]] std::vector<Field> fieldsOf(Settings& settings);

}  // namespace beambench::bench
