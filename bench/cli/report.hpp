#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "bench/api/table.hpp"

namespace beambench::cli {

/// What a command has to say: one JSON object, or lines of "key: value". A key "a/b" is b inside the object a.
class Report {
public:
    using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>,
                               std::vector<std::int64_t>, std::vector<double>>;
    using Entries = std::vector<std::pair<std::string, Value>>;

    template <class T>
    Report& add(std::string key, const T& value) {
        entries_.emplace_back(std::move(key), convert(value));
        return *this;
    }

    /// Reports with the same keys: a list of objects, or a table after the other keys.
    using Rows = std::vector<Report>;
    Report& addRows(std::string key, const Rows& rows) {
        tables_.emplace_back(std::move(key), std::vector<Entries>());
        for (const Report& row : rows) {
            tables_.back().second.push_back(row.entries_);
        }
        return *this;
    }

    Report& addTable(std::string key, const bench::Table& table);

    /// For people, in place of the keys and values.
    void setText(std::string text) { text_ = std::move(text); }

    /// On standard output.
    void print(bool json) const;
    /// Whether this process has printed any. Any thread may ask.
    [[nodiscard]] static bool wasPrinted();

private:
    template <class T>
    static Value convert(const T& value) {
        if constexpr (std::integral<T> && !std::same_as<T, bool>) {
            return static_cast<std::int64_t>(value);
        } else if constexpr (std::convertible_to<T, std::string_view>) {
            return std::string(value);
        } else {
            return value;
        }
    }

    template <class T>
    static Value convert(const std::optional<T>& value) {
        return value ? convert(*value) : Value();
    }

    Entries entries_;
    std::vector<std::pair<std::string, std::vector<Entries>>> tables_;
    std::optional<std::string> text_;
};

}  // namespace beambench::cli
