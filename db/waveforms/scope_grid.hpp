#pragma once

// The first rows of an oscilloscope's table, split into cells. Each maker has its own preamble, so this finds the
// rows of numbers first, and then what stands above them.

#include <optional>
#include <string>
#include <vector>

#include "db/waveforms/scope_heading.hpp"

namespace beambench::db {

class ScopeGrid {
public:
    /// The rows may include comments.
    ScopeGrid(const std::vector<std::string>& rows, char separator);

    /// Whether the separator gives rows of numbers. No other member may be called unless it does.
    [[nodiscard]] bool isPlausible() const;

    /// The number of rows above the samples, without comments.
    [[nodiscard]] std::size_t rowsBefore() const { return firstData_; }
    [[nodiscard]] std::size_t dataRows() const { return rows_.size() - firstData_; }
    [[nodiscard]] std::size_t width() const { return width_; }
    [[nodiscard]] std::string_view cell(std::size_t dataRow, std::size_t column) const {
        return at(firstData_ + dataRow, column);
    }

    [[nodiscard]] bool hasHeadings() const { return !names_.empty(); }
    [[nodiscard]] ScopeHeading heading(std::size_t column) const;
    /// Whether the column holds settings, which Tektronix writes to the left of the samples.
    [[nodiscard]] bool holdsNotes(std::size_t column) const;

    // The sample period that the preamble states.
    [[nodiscard]] std::optional<double> statedNs() const;
    [[nodiscard]] std::optional<WrittenUnit> statedUnit(std::string_view key, std::size_t column) const;
    [[nodiscard]] std::size_t statedSegmentRows() const;
    [[nodiscard]] bool isFromLeCroy() const;

private:
    using Cells = std::vector<std::string>;

    [[nodiscard]] std::string_view at(std::size_t row, std::size_t column) const;
    /// The row and column of the preamble's cell whose name, without case and separators, is `key`.
    [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> find(std::string_view key) const;
    [[nodiscard]] bool isData(std::size_t row) const;
    [[nodiscard]] bool hasTimeHeading(std::size_t row) const;
    [[nodiscard]] bool hasUnits(std::size_t row) const;
    void findNumericColumns();
    void findFirstData();
    void findHeadings();
    void takeCommentAsHeadings(std::string_view comment);

    char separator_;
    std::vector<Cells> rows_;
    std::vector<std::size_t> numeric_;  ///< the columns that have numbers in many rows
    std::vector<std::size_t> notes_;
    std::size_t firstData_ = 0;
    std::size_t width_ = 0;
    Cells names_;
    Cells units_;
};

/// As parseDecimal(), but it also knows the signs that oscilloscopes write for a sample beyond their range.
[[nodiscard]] std::optional<double> parseScopeCell(std::string_view cell);

}  // namespace beambench::db
