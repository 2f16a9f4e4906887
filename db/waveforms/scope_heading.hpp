#pragma once

// What the heading of a column of waveforms says about it.

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "db/io/text_units.hpp"

namespace beambench::db {

class ScopeHeading {
public:
    /// `below` is the column's cell in the row of units, if there is one.
    explicit ScopeHeading(std::string_view name, std::string_view below = "");

    [[nodiscard]] const std::string& name() const { return name_; }
    [[nodiscard]] const std::optional<WrittenUnit>& unit() const { return unit_; }
    /// A unit that is written but not known, such as "ticks". Otherwise empty.
    [[nodiscard]] const std::string& strangeUnit() const { return strangeUnit_; }
    /// Whether the heading has one of these words, which must be in lower case and without digits.
    [[nodiscard]] bool has(std::initializer_list<std::string_view> words) const;
    [[nodiscard]] bool isOnly(std::initializer_list<std::string_view> words) const;

    [[nodiscard]] bool namesTime() const;
    [[nodiscard]] bool namesChannel() const;
    /// Whether the heading names a channel, an amplitude, or something in volts or amperes.
    [[nodiscard]] bool namesSignal() const;
    [[nodiscard]] bool namesRowNumber() const;
    [[nodiscard]] bool namesEvent() const;
    /// Whether the heading may name something that holds for a whole event, such as a run or a trigger's time
    /// stamp.
    [[nodiscard]] bool mayNameLabel() const;
    /// Whether the column may hold channel numbers, as in a table with all channels' samples in one other column.
    [[nodiscard]] bool mayNameChannelNumber() const;

private:
    std::string name_;
    std::vector<std::string> words_;
    std::optional<WrittenUnit> unit_;
    std::string strangeUnit_;
};

}  // namespace beambench::db
