#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace beambench::bench {

/// The upper ends of the ranges of whole numbers that may have any value.
inline constexpr double kAny32 = UINT32_MAX;
inline constexpr double kAny63 = 0x1p63;

enum class Switch : std::uint8_t { Off, On };

/// A setting that is an enumeration whose values count from 0, in the order of their names.
struct Choice {
    template <class Enum>
        requires std::is_same_v<std::underlying_type_t<Enum>, std::uint8_t>
    Choice(Enum& enumeration, std::vector<std::string_view> valueNames)
        : value(reinterpret_cast<std::uint8_t*>(&enumeration)), names(std::move(valueNames)) {}

    std::uint8_t* value;
    std::vector<std::string_view> names;
};

/// A setting that names a file or a folder. In a settings file, a relative path starts from that file's folder.
struct PathText {
    std::string* text;
    std::string_view exception;  ///< a value that is not a path, such as "builtin"
};

/// One setting: its key, where its value is kept, its help line and its range.
struct Field {
    using Target =
        std::variant<std::uint32_t*, std::uint64_t*, std::int64_t*, double*, std::string*,
                     std::vector<std::uint32_t>*, std::vector<double>*, std::vector<std::string>*, Choice>;

    Field(std::string fullKey, Target value, std::string_view help, double lowest = 0, double highest = 0,
          std::uint32_t step = 1)
        : key(std::move(fullKey)),
          target(std::move(value)),
          meaning(help),
          least(lowest),
          most(highest),
          multipleOf(step) {}
    Field(std::string fullKey, PathText path, std::string_view help) : Field(std::move(fullKey), path.text, help) {
        isPath = true;
        noPath = path.exception;
    }

    std::string key;
    Target target;
    std::string_view meaning;
    double least;  ///< the range of a number, or of each number in a list
    double most;
    std::uint32_t multipleOf;
    bool isPath = false;
    std::string_view noPath;
};

}  // namespace beambench::bench
