#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace beambench::bench {

using Cell = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

template <class T>
Cell cellOf(const std::optional<T>& value) {
    return value ? Cell(*value) : Cell();
}

/// A table that a command prints, or that the window shows.
struct Table {
    using Row = std::vector<Cell>;

    std::vector<std::string> columns;
    std::vector<Row> rows;

    [[nodiscard]] const Cell& at(const Row& row, std::string_view column) const {
        return row.at(static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin()));
    }
};

}  // namespace beambench::bench
