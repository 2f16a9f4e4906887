#pragma once

// Units as people write them in headings and beside numbers.

#include <optional>
#include <string>
#include <string_view>

namespace beambench::db {

struct WrittenUnit {
    std::string base;   ///< s, V, A, W or m
    double factor = 1;  ///< 0.001 for mV

    /// The unit's symbol, such as "mV".
    [[nodiscard]] std::string name() const;
};

/// Parses a unit's symbol or name in any letter case, perhaps in brackets or with a factor: ns, [nsec],
/// nanoseconds, (10 ns). An M is milli, since a heading in capitals is likelier than megavolts.
[[nodiscard]] std::optional<WrittenUnit> parseUnit(std::string_view text);

struct NameAndUnit {
    std::string name;
    std::string unit;  ///< as written, so it may be an unknown unit
};

/// Splits "x (mm)", "x [mm]", "x / mm" or "x in mm".
[[nodiscard]] NameAndUnit splitUnit(std::string_view heading);

struct NumberAndUnit {
    double number = 0;
    WrittenUnit unit;
};

/// Parses a cell such as "0.3 V". Returns nothing for a number without a unit.
[[nodiscard]] std::optional<NumberAndUnit> parseNumberAndUnit(std::string_view cell);

/// The cell up to its last digit.
[[nodiscard]] inline std::string_view withoutUnit(std::string_view cell) {
    while (!cell.empty() && (cell.back() < '0' || cell.back() > '9')) {
        cell.remove_suffix(1);
    }
    return cell;
}

}  // namespace beambench::db
