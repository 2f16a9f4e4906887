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

namespace beambench::bench {

/// The result of an operation, as named values in order. It can be read by key, or printed as one JSON object or
/// as lines of "key: value". The key "a/b" stands for b inside the JSON object a.
class Report {
public:
    using Value =
        std::variant<std::monostate, bool, std::int64_t, double, std::string, std::vector<std::string>,
                     std::vector<std::int64_t>, std::vector<double>, std::vector<std::vector<std::int64_t>>>;
    using Entries = std::vector<std::pair<std::string, Value>>;

    template <class T>
    Report& add(std::string key, const T& value) {
        entries_.emplace_back(std::move(key), convert(value));
        return *this;
    }

    /// Reports that all have the same keys. They become a JSON list of objects, or a table below the other keys.
    using Rows = std::vector<Report>;
    Report& addRows(std::string key, const Rows& rows) {
        tables_.emplace_back(std::move(key), std::vector<Entries>());
        for (const Report& row : rows) {
            tables_.back().second.push_back(row.entries_);
        }
        return *this;
    }

    Report& addTable(std::string key, const Table& table);

    void erase(std::string_view key);

    /// Gives the text that people see in place of the keys and values.
    void setText(std::string text) { text_ = std::move(text); }

    /// Marks that a check has failed or data were lost, for which a command exits with status 1. `reason` is for
    /// the log, and is left out where the values already say it.
    Report& fail(std::string reason = "");
    [[nodiscard]] bool failed() const { return failed_; }
    [[nodiscard]] const std::vector<std::string>& reasons() const { return reasons_; }

    /// Both throw InputError for a key that the report does not have.
    [[nodiscard]] const Value& at(std::string_view key) const;
    [[nodiscard]] const std::vector<Entries>& rows(std::string_view key) const;

    /// The rows under that key, which must exist.
    [[nodiscard]] Table table(std::string_view key) const;
    /// A row for each key, with its value as toText() writes it.
    [[nodiscard]] Table keysAndValues() const;

    [[nodiscard]] std::string toJson() const;
    [[nodiscard]] std::string toText() const;
    /// Writes the JSON or the text to standard output.
    void print(bool json) const;
    /// Whether this process has printed any report. Any thread may ask.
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
    bool failed_ = false;
    std::vector<std::string> reasons_;
};

}  // namespace beambench::bench
