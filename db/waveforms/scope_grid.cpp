#include "db/waveforms/scope_grid.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "db/io/text_rows.hpp"

namespace beambench::db {
namespace {

bool holdsNumber(std::string_view cell) {
    return parseScopeCell(cell) || parseNumberAndUnit(cell);
}

/// The row's cells, without the empty ones at its end. Even between blanks, "Time (ns)" is one cell.
std::vector<std::string> cellsOfRow(std::string_view row, char separator) {
    std::vector<std::string> cells;
    cells.resize(splitCells(row, separator, cells));
    const auto isBracketed = [](const std::string& cell) { return cell.find_first_of("([") == 0; };
    if (separator == ' ' && !isBracketed(cells.front())) {
        std::vector<std::string> joined;
        for (std::string& cell : cells) {
            if (isBracketed(cell)) {
                joined.back() += " " + cell;
            } else {
                joined.push_back(std::move(cell));
            }
        }
        cells = std::move(joined);
    }
    for (; !cells.empty() && cells.back().empty(); cells.pop_back()) {
    }
    cells.shrink_to_fit();
    return cells;
}

}  // namespace

std::optional<double> parseScopeCell(std::string_view cell) {
    if (cell.ends_with("∞")) {
        return cell.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
    }
    return parseDecimal(cell);
}

ScopeGrid::ScopeGrid(const std::vector<std::string>& rows, char separator) : separator_(separator) {
    std::vector<std::string_view> commentsAbove(1);
    for (const std::string& row : rows) {
        if (isComment(row)) {
            commentsAbove.back() = row;
        } else {
            rows_.push_back(cellsOfRow(row, separator));
            commentsAbove.emplace_back();
        }
    }
    findNumericColumns();
    if (numeric_.empty()) {
        firstData_ = rows_.size();
        return;
    }
    findFirstData();
    for (std::size_t row = firstData_; row < rows_.size(); ++row) {
        width_ = isData(row) ? std::max(width_, rows_[row].size()) : width_;
    }
    findHeadings();
    if (names_.empty()) {
        takeCommentAsHeadings(commentsAbove[firstData_]);
    }
    width_ = std::max(width_, names_.size());
}

// A comma may be a decimal comma, so it is the separator only if nothing else is. Blanks separate only rows of
// numbers.
bool ScopeGrid::isPlausible() const {
    return dataRows() > 0 && (separator_ == ',' || width_ > 1) && (separator_ != ' ' || numeric_.size() == width_);
}

std::string_view ScopeGrid::at(std::size_t row, std::size_t column) const {
    return row < rows_.size() && column < rows_[row].size() ? std::string_view(rows_[row][column]) : "";
}

void ScopeGrid::findNumericColumns() {
    std::vector<std::size_t> counts;
    for (const Cells& cells : rows_) {
        counts.resize(std::max(counts.size(), cells.size() + 2));
        for (std::size_t column = 0; column < cells.size(); ++column) {
            counts[column] += holdsNumber(cells[column]) ? 1U : 0U;
        }
    }
    const std::size_t most = counts.empty() ? 0 : std::ranges::max(counts);
    for (std::size_t column = 0; column + 2 < counts.size(); ++column) {
        // A Tektronix note takes three columns (name, value and unit), and the column of times follows.
        if (column > 0 && counts[column] < most && counts[column - 1] == 0 && counts[column + 1] == 0 &&
            counts[column + 2] > 0) {
            notes_.push_back(column);
        } else if (counts[column] > 1 && 5 * counts[column] >= most) {
            numeric_.push_back(column);
        }
    }
}

bool ScopeGrid::holdsNotes(std::size_t column) const {
    return !hasHeadings() && std::ranges::any_of(std::views::iota(column, column + 3), [&](std::size_t after) {
        return std::ranges::binary_search(notes_, after - 1);
    });
}

bool ScopeGrid::isData(std::size_t row) const {
    return std::ranges::any_of(numeric_, [&](std::size_t column) { return !at(row, column).empty(); }) &&
           std::ranges::all_of(numeric_, [&](std::size_t column) {
               return at(row, column).empty() || holdsNumber(at(row, column));
           });
}

bool ScopeGrid::hasTimeHeading(std::size_t row) const {
    return std::ranges::any_of(numeric_, [&](std::size_t column) {
        const std::string text = lowerCase(at(row, column));
        const ScopeHeading heading(text);
        return heading.has({"time", "t", "axis", "zeit"}) && text.find_first_of("txz") == 0 &&
               !heading.has({"base", "tag", "tags", "trigger"});
    });
}

void ScopeGrid::findFirstData() {
    const std::size_t first = numeric_.front();
    const std::size_t last = numeric_.back();
    // Rows with a bad cell count as data too, or they would be mistaken for a preamble.
    const auto mayBeData = [&](std::size_t row) {
        return isData(row) ||
               (holdsNumber(at(row, first)) && rows_.at(row).size() >= last && !hasTimeHeading(row)) ||
               (hasTimeHeading(row - 1) && !holdsNumber(at(row - 1, last)) && holdsNumber(at(row, last)) &&
                !hasTimeHeading(row));
    };
    // A title may be a number, such as a run number.
    const auto isTitle = [&](std::size_t row) {
        return last > first && rows_[row].size() == 1 && !isData(row + 1);
    };
    for (; firstData_ < rows_.size() &&
           (!mayBeData(firstData_) || !mayBeData(firstData_ + 1) || isTitle(firstData_));
         ++firstData_) {
    }
}

bool ScopeGrid::hasUnits(std::size_t row) const {
    const auto isUnit = [&](std::size_t column) {
        const std::string_view text = at(row, column);
        return text.find_first_of("([") == 0 || text == "-" || (parseUnit(text) && lowerCase(text) != "a");
    };
    return !hasTimeHeading(row) && (std::ranges::any_of(numeric_, isUnit) || hasTimeHeading(row - 1));
}

// Finds the row of column names, and perhaps a row of units below it.
void ScopeGrid::findHeadings() {
    const auto isHeading = [&](std::size_t row) {
        return (!at(row, numeric_.back()).empty() || (hasTimeHeading(row) && rows_[row].size() > 1)) &&
               (separator_ != ' ' || rows_[row].size() == width_);
    };
    if (firstData_ >= 2 && isHeading(firstData_ - 2) && hasUnits(firstData_ - 1)) {
        names_ = rows_[firstData_ - 2];
        units_ = rows_[firstData_ - 1];
    } else if (isHeading(firstData_ - 1)) {
        names_ = rows_[firstData_ - 1];
    }
}

// NumPy writes its header as a comment, and a column of row numbers may be called #.
void ScopeGrid::takeCommentAsHeadings(std::string_view comment) {
    for (const std::string_view text : {comment.substr(comment.find('#') + 1), comment}) {
        for (const char separator : {separator_, ',', ' '}) {
            const Cells names = cellsOfRow(text, separator);
            if (names_.empty() && names.size() == width_ &&
                std::ranges::any_of(names, [](const std::string& name) {
                    return ScopeHeading(name).namesTime() || ScopeHeading(name).namesSignal();
                })) {
                names_ = names;
            }
        }
    }
}

ScopeHeading ScopeGrid::heading(std::size_t column) const {
    const auto of = [&](const Cells& cells) {
        return column < cells.size() ? std::string_view(cells[column]) : "";
    };
    return ScopeHeading(of(names_), of(units_));
}

std::optional<std::pair<std::size_t, std::size_t>> ScopeGrid::find(std::string_view key) const {
    constexpr std::size_t kRowsOfNotes = 32;
    for (std::size_t row = 0; row < std::min(firstData_ + kRowsOfNotes, rows_.size()); ++row) {
        for (std::size_t column = 0; column < rows_[row].size(); ++column) {
            std::string name = lowerCase(rows_[row][column]);
            std::erase(name, ' ');
            if (name.substr(0, name.find_first_of(":=([")) == key) {
                return std::pair(row, column);
            }
        }
    }
    return std::nullopt;
}

// Tektronix and Siglent write the sample period beside its name, and Rigol below it or after "tInc =".
std::optional<double> ScopeGrid::statedNs() const {
    std::string_view text;
    std::optional<WrittenUnit> unit;
    if (const auto beside = find("sampleinterval")) {
        const auto [row, column] = *beside;
        text = at(row, column + 1);
        unit = ScopeHeading(at(row, column), at(row, column + 2)).unit();
    } else if (const auto above = find("increment")) {
        text = at(above->first + 1, above->second);
    } else if (const auto within = find("tinc")) {
        text = at(within->first, within->second);
    }
    text.remove_prefix(text.find_last_of(":=") + 1);
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const NumberAndUnit period = parseNumberAndUnit(text).value_or(
        NumberAndUnit{parseDecimal(text).value_or(0), unit.value_or(WrittenUnit{"s"})});
    const double ns = 1e9 * period.unit.factor * period.number;
    return period.unit.base == "s" && ns > 0 && std::isfinite(ns) ? std::optional(ns) : std::nullopt;
}

// A column's unit stands in the preamble above the column, or else beside the nearest key to its left.
std::optional<WrittenUnit> ScopeGrid::statedUnit(std::string_view key, std::size_t column) const {
    const auto place = find(key);
    for (std::size_t left = std::max<std::size_t>(column, 1); place && left > place->second; --left) {
        const std::string_view text = at(place->first, left);
        if (std::optional<WrittenUnit> unit = parseUnit(text.substr(text.find_last_of(':') + 1))) {
            return unit;
        }
    }
    return std::nullopt;
}

std::size_t ScopeGrid::statedSegmentRows() const {
    const auto place = find("segmentsize");
    const double rows = place ? parseDecimal(at(place->first, place->second + 1)).value_or(0) : 0;
    return rows > 1 && rows < 1e12 ? static_cast<std::size_t>(rows) : 0;
}

bool ScopeGrid::isFromLeCroy() const {
    return lowerCase(at(0, 0)).starts_with("lecroy");
}

}  // namespace beambench::db
