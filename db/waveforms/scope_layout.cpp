#include "db/waveforms/scope_layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "db/io/text_rows.hpp"

namespace beambench::db {
namespace {

using Cells = std::vector<std::string>;
using NamedFactor = std::pair<std::string_view, double>;

constexpr std::array<NamedFactor, 11> kTimeUnits{{{"ps", 1e-3},
                                                  {"ns", 1},
                                                  {"us", 1e3},
                                                  {"µs", 1e3},
                                                  {"μs", 1e3},
                                                  {"\xB5s", 1e3},
                                                  {"ms", 1e6},
                                                  {"s", 1e9},
                                                  {"sec", 1e9},
                                                  {"second", 1e9},
                                                  {"seconds", 1e9}}};
constexpr std::array<NamedFactor, 7> kVoltUnits{
    {{"uv", 1e-6}, {"µv", 1e-6}, {"μv", 1e-6}, {"mv", 1e-3}, {"v", 1}, {"volt", 1}, {"volts", 1}}};

/// The rows as cells, and the columns that hold numbers. Tektronix writes notes to the left of those.
struct Grid {
    char separator = ',';
    std::vector<Cells> rows;
    std::vector<std::size_t> columns;
    std::size_t dataRows = 0;
    std::size_t width = 0;  ///< of those

    Grid(const std::vector<std::string>& text, char by) : separator(by) {
        std::map<std::size_t, std::size_t> numbers;
        std::size_t most = 0;
        for (const std::string& row : text) {
            Cells& cells = rows.emplace_back();
            cells.resize(splitCells(row, separator, cells));
            for (; !cells.empty() && cells.back().empty(); cells.pop_back()) {
            }
            for (std::size_t column = 0; column < cells.size(); ++column) {
                most = parseScopeCell(cells[column]) ? std::max(most, ++numbers[column]) : most;
            }
        }
        // A column with few numbers still counts, so that its other cells are errors.
        for (const auto& [column, count] : numbers) {
            const bool isNote =
                column == 1 && count < most && !numbers.contains(0) && !numbers.contains(2) && numbers.contains(3);
            if (count > 1 && 5 * count >= most && !isNote) {
                columns.push_back(column);
            }
        }
        for (std::size_t row = 0; row < rows.size(); ++row) {
            dataRows += isData(row) ? 1U : 0U;
            width = isData(row) ? std::max(width, rows[row].size()) : width;
        }
    }

    [[nodiscard]] std::string_view at(std::size_t row, std::size_t column) const {
        return row < rows.size() && column < rows[row].size() ? std::string_view(rows[row][column]) : "";
    }

    [[nodiscard]] bool isData(std::size_t row) const {
        return !columns.empty() && std::ranges::all_of(columns, [&](std::size_t column) {
            return parseScopeCell(at(row, column)).has_value();
        });
    }

    /// Commas may be decimal, so they separate only where nothing else does. Blanks do only between numbers.
    [[nodiscard]] bool isPlausible() const {
        return dataRows > 0 && (separator == ',' || width > 1) && (separator != ' ' || columns.size() == width);
    }
};

/// In lower case: "Time (ns)" gives time and ns, and CH1V gives ch and v.
Cells wordsOf(std::string_view cell) {
    constexpr std::string_view kBetween = " \t()[]_/-.:#0123456789";
    const std::string text = lowerCase(cell);
    Cells words;
    for (std::size_t at = 0; (at = text.find_first_not_of(kBetween, at)) != std::string::npos;) {
        at += words.emplace_back(text.substr(at, text.find_first_of(kBetween, at) - at)).size();
    }
    return words;
}

std::optional<double> factorIn(const Cells& words, std::span<const NamedFactor> units) {
    const auto found = std::ranges::find_first_of(units, words, {}, &NamedFactor::first);
    return found != units.end() ? std::optional(found->second) : std::nullopt;
}

bool hasAny(const Cells& words, std::initializer_list<std::string_view> wanted) {
    return std::ranges::find_first_of(words, wanted) != words.end();
}

bool namesTime(const Cells& words) {
    return hasAny(words, {"time", "t", "axis", "second", "seconds"});
}

bool namesChannel(const Cells& words) {
    return hasAny(words, {"ch", "chan", "channel"});
}

class LayoutFinder {
public:
    explicit LayoutFinder(Grid grid) : grid_(std::move(grid)) {
        const std::size_t first = grid_.columns.front();
        const std::size_t last = grid_.columns.back();
        const auto isTimeHeading = [&](std::size_t row) {
            const Cells words = wordsOf(grid_.at(row, first));
            return words.size() <= 2 && namesTime(words) && !parseDecimal(grid_.at(row, last));
        };
        // Rows with a bad cell belong to the data too, or they would pass for a preamble.
        const auto mayBeData = [&](std::size_t row) {
            return grid_.isData(row) ||
                   (parseDecimal(grid_.at(row, first)) && grid_.rows.at(row).size() >= last) ||
                   (isTimeHeading(row - 1) && parseDecimal(grid_.at(row, last)));
        };
        for (; firstData_ < grid_.rows.size() && !(mayBeData(firstData_) && mayBeData(firstData_ + 1));
             ++firstData_) {
        }
        // A row of names, and perhaps one of units below it.
        const auto isHeading = [&](std::size_t row) { return !grid_.at(row, last).empty(); };
        const auto hasUnits = [&](std::size_t row) {
            const Cells words = wordsOf(grid_.at(row, last));
            return grid_.at(row, last).starts_with('(') ||
                   (words.size() == 1 &&
                    (factorIn(words, kVoltUnits) || factorIn(words, kTimeUnits) || words[0] == "ampere"));
        };
        firstHeading_ = isHeading(firstData_ - 1) ? firstData_ - 1 : firstData_;
        if (firstHeading_ < firstData_ && isHeading(firstHeading_ - 1) &&
            (hasUnits(firstHeading_) || (isTimeHeading(firstHeading_ - 1) && !isTimeHeading(firstHeading_)))) {
            --firstHeading_;
        }
    }

    std::optional<ScopeLayout> find() {
        ScopeLayout layout{
            .separator = grid_.separator, .rowsBefore = firstData_, .width = grid_.width, .statedNs = statedNs()};
        const bool hasTime = findTimes(layout);
        std::optional<double> volts;
        bool hasChannel = false;
        for (const std::size_t column : grid_.columns) {
            const Cells words = headingOf(column);
            if (column == layout.timeColumn || hasAny(words, {"index", "sequence"})) {
                continue;
            }
            const std::optional<double> own = factorIn(words, kVoltUnits);
            volts = layout.channels.empty() ? own : volts;
            layout.channels.push_back(
                {column, std::string(firstHeading_ < firstData_ ? grid_.at(firstHeading_, column) : ""),
                 own && volts ? *own / *volts : 1});
            hasChannel = hasChannel || own || namesChannel(words);
        }
        if (volts) {
            layout.unit = std::map<double, std::string>{{1e-6, "µV"}, {1e-3, "mV"}, {1, "V"}}.at(*volts);
        } else if (factorIn(wordsOf(stated("vertical units").value_or("")), kVoltUnits) == 1) {
            layout.unit.assign(1, 'V');
        }
        // A wide table without headings more likely has a waveform in each row.
        constexpr std::size_t kMostBareChannels = 16;
        const bool bare = firstHeading_ == firstData_ && layout.channels.size() <= kMostBareChannels;
        const bool hasX = hasChannel && hasAny(headingOf(grid_.columns.front()), {"x"});
        const bool timed = layout.timeStep > 0 && (hasTime || layout.nsInTimeUnit || bare || hasX);
        const bool untimed = !layout.timeColumn && (layout.statedNs || areAllChannels());
        return !layout.channels.empty() && (timed || untimed) ? std::optional(layout) : std::nullopt;
    }

private:
    [[nodiscard]] Cells headingOf(std::size_t column) const {
        std::string text;
        for (std::size_t row = firstHeading_; row < firstData_; ++row) {
            text.append(grid_.at(row, column)).append(" ");
        }
        return wordsOf(text);
    }

    [[nodiscard]] bool areAllChannels() const {
        return std::ranges::all_of(grid_.columns,
                                   [&](std::size_t column) { return namesChannel(headingOf(column)); });
    }

    /// The cell beside a key of the preamble.
    [[nodiscard]] std::optional<std::string_view> stated(std::string_view key) const {
        for (std::size_t row = 0; row < grid_.rows.size(); ++row) {
            if (lowerCase(grid_.at(row, 0)) == key) {
                return grid_.at(row, 1);
            }
        }
        return std::nullopt;
    }

    /// Tektronix and Siglent have it beside its name, and Rigol below it or after "tInc =".
    [[nodiscard]] std::optional<double> statedNs() const {
        std::string_view text = stated("sample interval").value_or("");
        for (std::size_t row = 0; row < firstData_; ++row) {
            for (std::size_t column = 0; column < grid_.rows[row].size(); ++column) {
                const std::string name = lowerCase(grid_.at(row, column));
                text = name == "increment" ? grid_.at(row + 1, column) : text;
                text = name.starts_with("tinc") ? grid_.at(row, column) : text;
            }
        }
        text.remove_prefix(text.find_last_of(":= ") + 1);
        const double ns = 1e9 * parseDecimal(text).value_or(0);
        return ns > 0 && std::isfinite(ns) ? std::optional(ns) : std::nullopt;
    }

    /// The usual step of a column that rises, or 0.
    [[nodiscard]] double stepOf(std::size_t column) const {
        const auto at = [&](std::size_t row) {
            const bool cut = row + 1 == grid_.rows.size() && !grid_.isData(row);
            return parseDecimal(cut ? "" : grid_.at(row, column)).value_or(NAN);
        };
        const std::size_t first = std::isnan(at(firstData_)) ? firstData_ + 1 : firstData_;
        std::size_t last = first;
        for (; at(last + 1) >= at(last); ++last) {
        }
        const double step = (at(last) - at(first)) / static_cast<double>(last - first);
        const bool far = last >= first + 7 || std::isnan(at(last + 1));
        return far && std::isfinite(step) ? step : 0;
    }

    /// Returns whether a column is called so.
    bool findTimes(ScopeLayout& layout) const {
        std::optional<std::size_t> counter;
        for (const std::size_t column : grid_.columns) {
            const Cells words = headingOf(column);
            if (hasAny(words, {"sequence", "index", "sample", "samples"})) {
                counter = counter.value_or(column);
            } else if (namesTime(words)) {
                layout.timeColumn = column;
                layout.nsInTimeUnit = factorIn(words, kTimeUnits).value_or(1e9);
                layout.timeStep = stepOf(column);
                return true;
            }
        }
        const std::size_t column = counter.value_or(grid_.columns.front());
        const Cells words = headingOf(column);
        if (stepOf(column) > 0 && grid_.columns.size() > 1 && !namesChannel(words)) {
            layout.timeColumn = column;
            layout.timeStep = stepOf(column);
            layout.nsInTimeUnit = factorIn(words, kTimeUnits);
            // Without a unit, only seconds give such small steps.
            constexpr double kLongestStep = 0.01;
            layout.nsInTimeUnit =
                !layout.nsInTimeUnit && layout.timeStep < kLongestStep ? 1e9 : layout.nsInTimeUnit;
        }
        return counter.has_value();
    }

    Grid grid_;
    std::size_t firstData_ = 0;
    std::size_t firstHeading_ = 0;
};

}  // namespace

std::optional<double> parseScopeCell(std::string_view cell) {
    if (cell.ends_with("∞")) {
        return cell.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
    }
    return parseDecimal(cell);
}

std::optional<ScopeLayout> findScopeLayout(const std::vector<std::string>& rows) {
    for (const char separator : {';', '\t', '|', ' ', ','}) {
        Grid grid(rows, separator);
        std::optional<ScopeLayout> layout =
            grid.isPlausible() ? LayoutFinder(std::move(grid)).find() : std::nullopt;
        if (layout) {
            layout->decimalCommas = showDecimalCommas(rows, separator);
            return layout;
        }
    }
    return std::nullopt;
}

}  // namespace beambench::db
