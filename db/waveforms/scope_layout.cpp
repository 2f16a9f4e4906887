#include "db/waveforms/scope_layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "beambench/calo.hpp"
#include "db/io/text_rows.hpp"
#include "db/waveforms/scope_grid.hpp"

namespace beambench::db {
namespace {

/// A column's heading, and how its first rows behave.
struct SeenColumn {
    SeenColumn(const ScopeGrid& grid, std::size_t column)
        : place(column), heading(grid.heading(column)), unit(heading.unit()) {
        for (std::size_t row = 0; row < grid.dataRows(); ++row) {
            const std::string_view cell = grid.cell(row, column);
            if (!cell.empty()) {
                take(row, cell);
            }
            if (row > 0 && cell != grid.cell(row - 1, column)) {
                changes.push_back(row);
            }
        }
        findStep();
    }

    [[nodiscard]] bool countsRows() const { return step == 1 && isEven && isWhole && !heading.namesSignal(); }
    [[nodiscard]] bool isConstant() const { return changes.empty() && !numbers.empty(); }
    [[nodiscard]] ScopeLayout::Column column() const { return {place, heading.name(), unit}; }

    std::size_t place;
    ScopeHeading heading;
    std::optional<WrittenUnit> unit;
    std::vector<std::pair<std::size_t, double>> numbers;  ///< each number with its row
    std::vector<std::size_t> changes;                     ///< the rows that differ from the one before
    std::vector<std::size_t> breaks;                      ///< the rows where a rising column starts again or jumps
    bool hasText = false;
    bool hasBadNumber = false;  ///< it has text such as "12 counts", which is not a date
    bool isWhole = true;
    double step = 0;  ///< the mean step between rows, if the column rises
    bool isEven = false;

private:
    void take(std::size_t row, std::string_view cell) {
        std::optional<double> number = parseScopeCell(cell);
        if (const auto own = number ? std::nullopt : parseNumberAndUnit(cell)) {
            unit = unit.value_or(own->unit);
            number = own->number * own->unit.factor / unit->factor;
        }
        if (number) {
            numbers.emplace_back(row, *number);
            isWhole = isWhole && *number == std::floor(*number);
            return;
        }
        hasText = true;
        const std::size_t digit = cell.find_first_of("0123456789");
        hasBadNumber = hasBadNumber || (digit < cell.size() && digit == cell.find_first_not_of("+-(<>~ ") &&
                                        cell.find_first_of(":/") == std::string_view::npos &&
                                        std::ranges::count(cell, '-') < 2 && !heading.mayNameLabel());
    }

    void findStep() {
        std::vector<double> rises;
        for (std::size_t i = 1; i < numbers.size(); ++i) {
            if (const double rise = numbers[i].second - numbers[i - 1].second; rise > 0 && std::isfinite(rise)) {
                rises.push_back(rise);
            }
        }
        if (rises.empty()) {
            return;
        }
        std::ranges::sort(rises);
        const double median = rises[(rises.size() - 1) / 2];
        double sum = 0;
        std::size_t even = 0;
        for (std::size_t i = 1; i < numbers.size(); ++i) {
            // Times that were rounded to a few digits step by 0, or by up to twice the median.
            const double rise = numbers[i].second - numbers[i - 1].second;
            if (rise >= 0 && rise < 2.5 * median) {
                sum += rise;
                even += std::abs(rise - median) < 0.05 * median ? 1U : 0U;
            } else {
                breaks.push_back(numbers[i].first);
            }
        }
        const std::size_t steps = numbers.size() - 1 - breaks.size();
        const bool isNamed = heading.namesTime() || heading.namesRowNumber();
        if (steps >= (isNamed && !heading.name().empty() ? 2 : 7) * breaks.size()) {
            step = sum / static_cast<double>(steps);
            isEven = 16 * even >= 15 * steps;
            step = isEven && isWhole && median == 1 ? 1 : step;
        }
    }
};

class LayoutFinder {
public:
    explicit LayoutFinder(const ScopeGrid& grid) : grid_(grid) {
        // Columns beyond this many are not looked at: the table is past the limit of channels anyway.
        constexpr std::size_t kMostColumns = 2 * calo::kMaxChannels + 16;
        for (std::size_t column = 0; column < std::min(grid.width(), kMostColumns); ++column) {
            if (!grid.holdsNotes(column)) {
                columns_.emplace_back(grid, column);
            }
        }
    }

    std::optional<ScopeLayout> find() {
        layout_ = {.rowsBefore = grid_.rowsBefore(),
                   .width = grid_.width(),
                   .statedNs = grid_.statedNs(),
                   .segmentRows = grid_.statedSegmentRows()};
        time_ = findTime();
        if (time_ != nullptr) {
            layout_.time = time_->column();
            layout_.timeStep = time_->step;
            layout_.nsInTimeUnit = nsInUnitOf(*time_);
        }
        for (const SeenColumn& column : columns_) {
            if (&column != time_) {
                sort(column);
            }
        }
        layout_.channels.insert(layout_.channels.end(), remarks_.begin(), remarks_.end());
        findUnit();
        return showsWaveforms() ? std::optional(layout_) : std::nullopt;
    }

private:
    /// Finds the column of times. The surest sign is tried first.
    [[nodiscard]] const SeenColumn* findTime() const {
        const auto firstWith = [&](const auto& sign) {
            const auto found = std::ranges::find_if(columns_, [&](const SeenColumn& column) {
                return column.step > 0 && !column.heading.namesSignal() && !column.heading.namesEvent() &&
                       sign(column);
            });
            return found != columns_.end() ? &*found : nullptr;
        };
        const auto numeric = [](const SeenColumn& column) { return !column.numbers.empty(); };
        if (columns_.size() < 2) {
            return nullptr;
        }
        const auto leftmost = std::ranges::find_if(columns_, numeric);
        const auto others = std::ranges::count_if(columns_, numeric) - 1;
        for (const SeenColumn* found :
             {firstWith(
                  [](const SeenColumn& c) { return isTimeByName(c) && !c.heading.mayNameLabel() && c.isEven; }),
              firstWith([](const SeenColumn& c) { return isTimeByName(c) && !c.heading.mayNameLabel(); }),
              firstWith(isTimeByName), firstWith([&](const SeenColumn& c) {
                  return c.isEven && !c.countsRows() && (others > 1 || !leftmost->countsRows());
              }),
              firstWith([](const SeenColumn& c) { return c.countsRows() && !c.breaks.empty(); }),
              firstWith([](const SeenColumn& c) { return c.countsRows(); }),
              firstWith([&](const SeenColumn& c) { return &c == &*leftmost; })}) {
            if (found != nullptr) {
                return found;
            }
        }
        return nullptr;
    }

    static bool isTimeByName(const SeenColumn& column) {
        return column.unit ? column.unit->base == "s" : column.heading.namesTime();
    }

    [[nodiscard]] std::optional<double> nsInUnitOf(const SeenColumn& times) const {
        if (!times.heading.strangeUnit().empty() && !times.unit) {
            return std::nullopt;
        }
        if (times.unit) {
            return 1e9 * times.unit->factor;
        }
        if (times.countsRows()) {
            return std::nullopt;
        }
        if (const auto stated = grid_.statedUnit("horizontalunits", times.place); stated && stated->base == "s") {
            return 1e9 * stated->factor;
        }
        for (const double ns : {1e9, 1e6, 1e3, 1.0, 1e-3}) {
            if (std::abs((ns * times.step / layout_.statedNs.value_or(HUGE_VAL)) - 1) < 0.01) {
                return ns;
            }
        }
        // Times without a unit are in seconds if their steps are this small. LeCroy writes seconds, and never the
        // unit.
        constexpr double kLongestStep = 1e-4;
        return times.step < kLongestStep || grid_.isFromLeCroy() ? std::optional(1e9) : std::nullopt;
    }

    /// Whether the column has one value in each record. The times or the row numbers show where records end.
    [[nodiscard]] bool isLabel(const SeenColumn& column) const {
        // A constant column in front of the times is a label in "run, time, samples", but a flat channel in
        // "samples, time".
        const bool isLeft = time_ != nullptr && column.place < time_->place &&
                            time_ != &*std::ranges::find_if(
                                         std::views::reverse(columns_),
                                         [](const SeenColumn& last) { return !last.numbers.empty(); });
        if (column.isConstant()) {
            return column.heading.mayNameLabel() || isTimeByName(column) || (isLeft && column.isWhole);
        }
        return time_ != nullptr && !column.numbers.empty() && std::ranges::includes(time_->breaks, column.changes);
    }

    [[nodiscard]] bool holdsOtherTimes(const SeenColumn& column) const {
        if (time_ == nullptr || column.numbers.empty()) {
            return false;
        }
        if (isTimeByName(column)) {
            return column.step > 0 || !column.heading.isOnly({"t"});
        }
        return column.step > 0 && std::abs((column.step / time_->step) - 1) < 0.01 &&
               column.isEven == time_->isEven;
    }

    void sort(const SeenColumn& column) {
        const ScopeHeading& heading = column.heading;
        const bool isSignal = column.unit ? column.unit->base != "s" : heading.namesSignal();
        const bool isFilled = column.hasText || !column.numbers.empty();
        const bool numbersRows =
            column.countsRows() ||
            (column.step > 0 && column.isWhole && grid_.hasHeadings() && heading.namesRowNumber() && !isSignal);
        if (heading.mayNameChannelNumber() && isFilled && column.isWhole && hasOtherSamples(column)) {
            layout_.channelNumbers.push_back(column.column());
        } else if (isSignal) {
            layout_.channels.push_back(column.column());
        } else if (numbersRows && !(column.unit && time_ != nullptr) && hasOtherSamples(column)) {
            listsEvents_ = listsEvents_ || (heading.namesEvent() && time_ == nullptr);
        } else if (heading.namesEvent() && isFilled) {
            layout_.events.emplace_back(column.column()).mayBeText = column.numbers.empty();
            listsEvents_ = listsEvents_ || 2 * column.changes.size() > grid_.dataRows();
        } else if (isLabel(column) && hasOtherSamples(column)) {
            layout_.labels.push_back(column.column());
        } else if (holdsOtherTimes(column)) {
            ScopeLayout::Column& own = layout_.otherTimes.emplace_back(column.column());
            own.factor =
                column.unit && layout_.nsInTimeUnit ? 1e9 * column.unit->factor / *layout_.nsInTimeUnit : 1;
        } else {
            ScopeLayout::Column own = column.column();
            own.mayBeText = column.numbers.empty() && !column.hasBadNumber;
            const bool isGap = !isFilled && grid_.hasHeadings() && heading.name().empty();
            (own.mayBeText && (column.hasText || isGap) ? remarks_ : layout_.channels).push_back(own);
        }
    }

    [[nodiscard]] bool hasOtherSamples(const SeenColumn& column) const {
        return std::ranges::any_of(columns_, [&](const SeenColumn& other) {
            return &other != &column && &other != time_ &&
                   (!other.numbers.empty() || other.heading.namesSignal()) && !other.heading.namesEvent();
        });
    }

    /// Channels that measure the same quantity are converted to the unit of the first of them.
    void findUnit() {
        std::vector<WrittenUnit> units;
        std::vector<std::string> names;
        for (ScopeLayout::Column& channel : layout_.channels) {
            const std::string strange = grid_.heading(channel.place).strangeUnit();
            if (!channel.unit && strange.empty() && !channel.mayBeText &&
                layout_.channels.size() <= kMostBareChannels) {
                channel.unit = grid_.statedUnit("verticalunits", channel.place);
            }
            if (!channel.unit) {
                channel.sampleUnit = strange;
                if (!strange.empty() && !channel.mayBeText && std::ranges::count(names, strange) == 0) {
                    names.push_back(strange);
                }
            } else if (const auto first = std::ranges::find(units, channel.unit->base, &WrittenUnit::base);
                       first != units.end()) {
                channel.factor = channel.unit->factor / first->factor;
                channel.sampleUnit = first->name();
            } else {
                units.push_back(*channel.unit);
                channel.sampleUnit = names.emplace_back(channel.unit->name());
            }
        }
        layout_.unit = units.empty() ? "" : fmt::format("{}", fmt::join(names, ", "));
        layout_.unitsDiffer = !units.empty() && names.size() > 1;
    }

    [[nodiscard]] bool showsWaveforms() const {
        std::vector<ScopeHeading> sampled;
        for (const ScopeLayout::Column& channel : layout_.channels) {
            if (!channel.mayBeText) {
                sampled.push_back(grid_.heading(channel.place));
            }
        }
        if (listsEvents_ || layout_.channels.empty()) {
            return false;
        }
        const bool areSignals = !sampled.empty() && std::ranges::all_of(sampled, &ScopeHeading::namesSignal);
        if (time_ == nullptr) {
            return !sampled.empty() &&
                   (layout_.statedNs || std::ranges::all_of(sampled, &ScopeHeading::namesChannel) ||
                    (areSignals && !layout_.events.empty()));
        }
        if (isTimeByName(*time_) || sampled.empty()) {
            return isTimeByName(*time_) && (grid_.hasHeadings() || !sampled.empty());
        }
        // A wide table without headings more likely has a waveform in each row.
        if (!grid_.hasHeadings()) {
            return layout_.nsInTimeUnit || sampled.size() <= kMostBareChannels;
        }
        const auto isMeasured = [](const ScopeHeading& heading) {
            return heading.namesChannel() || heading.unit();
        };
        return layout_.nsInTimeUnit || std::ranges::all_of(sampled, isMeasured) ||
               (time_->heading.namesRowNumber() && (areSignals || !time_->heading.name().empty())) ||
               (time_->heading.has({"x"}) && std::ranges::any_of(sampled, isMeasured));
    }

    static constexpr std::size_t kMostBareChannels = 16;

    const ScopeGrid& grid_;
    std::vector<SeenColumn> columns_;
    const SeenColumn* time_ = nullptr;
    ScopeLayout layout_;
    /// Columns that may be text; they come last, so that they shift no channel's number.
    std::vector<ScopeLayout::Column> remarks_;

    bool listsEvents_ = false;  ///< a row is an event, not a sample
};

}  // namespace

std::optional<ScopeLayout> findScopeLayout(const std::vector<std::string>& rows) {
    for (const char separator : {';', '\t', '|', ' ', ','}) {
        if (separator != ',' && std::ranges::none_of(rows, [&](const std::string& row) {
                return row.find(separator) != std::string::npos;
            })) {
            continue;
        }
        const ScopeGrid grid(rows, separator);
        if (std::optional<ScopeLayout> layout = grid.isPlausible() ? LayoutFinder(grid).find() : std::nullopt) {
            layout->separator = separator;
            layout->decimalCommas = showDecimalCommas(rows, separator);
            return layout;
        }
    }
    return std::nullopt;
}

}  // namespace beambench::db
