#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/text_rows.hpp"
#include "db/io/text_units.hpp"

namespace beambench::db {

/// Streams a table that a person typed or saved from a spreadsheet. The header is the first line that names all
/// the wanted columns, in any order and case, between commas, semicolons, tabs, bars or blanks. Empty rows and
/// rows that start with # are passed over. Faults throw InputError with the file and line.
class TableReader {
public:
    static constexpr std::size_t kMaxTitleRows = 10000;

    struct Row {
        std::size_t line = 0;
        std::vector<std::string> cells;
        /// If nextOfNumbers() has filled these, one for each place in the header, it has left `cells` empty.
        std::vector<double> numbers;
    };

    /// For each column's name, the unit that its numbers are converted to. A name such as t_us gives its unit
    /// itself.
    using Units = std::map<std::string, std::string>;

    /// Columns are then numbered as in `columns` and `optional`. The cells of an optional column that is missing
    /// are empty. Another unit, in the header, in a row below it or beside a number, is converted.
    TableReader(const std::filesystem::path& path, std::vector<std::string> columns,
                const std::vector<std::string>& optional = {}, const Units& units = {});

    /// Returns false at the end.
    bool next(Row& row);
    /// As next(), for a caller that wants only numbers. It is several times as fast for a row whose wanted cells
    /// are all plain numbers.
    bool nextOfNumbers(Row& row);

    [[nodiscard]] bool has(std::size_t column) const { return places_.at(column) != SIZE_MAX; }
    [[nodiscard]] const std::string& name(std::size_t column) const { return columns_.at(column); }
    /// The names of all its columns, as the file spells them.
    [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
    [[nodiscard]] const TextStream& text() const { return rows_.text(); }
    /// Returns nothing unless the cell is a finite number. A comma that may mark thousands is an error, unless
    /// some cell so far, or in the first 1000 rows, has shown that commas are decimal.
    [[nodiscard]] std::optional<double> optionalNumber(const Row& row, std::size_t column) const {
        if (row.numbers.empty()) {
            return parseCell(row, column);
        }
        return has(column) ? std::optional(factors_[column] * row.numbers[places_[column]]) : std::nullopt;
    }
    [[nodiscard]] double number(const Row& row, std::size_t column) const;

private:
    friend class Table;

    /// Returns nothing at the end of the table.
    [[nodiscard]] std::optional<std::string_view> nextText();
    void split(std::string_view written, std::size_t line, Row& row);
    /// Returns false unless the row has the header's width, no quotes, and a plain finite number in each wanted
    /// cell.
    [[nodiscard]] bool parsePlain(std::string_view written, std::vector<double>& numbers) const;
    [[nodiscard]] std::optional<double> parseCell(const Row& row, std::size_t column) const;
    /// The factor that converts the numbers under this heading to the column's unit. Nothing unless the heading is
    /// the column's name with a unit.
    [[nodiscard]] std::optional<double> factorUnder(std::string_view heading, std::size_t column) const;
    [[nodiscard]] std::optional<double> factorFrom(const std::optional<WrittenUnit>& unit,
                                                   std::size_t column) const;
    /// Notes the column's place and unit factor. Returns false if the header, which is in `cells_`, does not suit
    /// this column.
    bool findColumn(std::size_t column, const std::vector<std::string>& plainNames, bool isRequired);
    void takeRowOfUnits();
    void requireWhole() const;
    [[nodiscard]] bool areDataNext();
    /// Returns the columns that the line lacks to be the header.
    std::vector<std::string> tryAsHeader(std::string line, std::size_t required);

    RowReader rows_;
    std::vector<std::string> columns_;
    std::vector<std::string> header_;
    std::vector<std::string> stems_;  ///< the columns' names in plain form, without their units
    std::vector<std::optional<WrittenUnit>> units_;
    std::vector<double> factors_;
    std::vector<std::size_t> places_;
    std::vector<std::uint8_t> isWanted_;  ///< for each place in the header, whether one of the columns is there
    std::vector<std::string> cells_;
    std::size_t width_ = 0;
    char separator_ = ',';
    bool hasDecimalCommas_ = false;
};

/// A small table, read whole. It keeps the text, and splits a row when that is asked for, so a wrong row is
/// refused before the later ones cost time or memory.
class Table {
public:
    static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;

    Table(const std::filesystem::path& path, std::vector<std::string> columns,
          const std::vector<std::string>& optional = {});

    [[nodiscard]] std::size_t rows() const { return starts_.size(); }
    [[nodiscard]] bool has(std::size_t column) const { return reader_.has(column); }
    [[nodiscard]] std::string text(std::size_t row, std::size_t column) const;
    [[nodiscard]] double number(std::size_t row, std::size_t column) const;
    [[nodiscard]] int integer(std::size_t row, std::size_t column, int least, int most) const;
    [[noreturn]] void fail(std::size_t row, std::string_view cause) const;

private:
    struct Start {
        std::uint32_t byte;  ///< the row's offset in `text_`
        std::uint32_t line;
    };

    [[nodiscard]] const TableReader::Row& rowAt(std::size_t row) const;

    mutable TableReader reader_;
    std::string text_;
    std::deque<Start> starts_;
    mutable TableReader::Row split_;  ///< the row that was last asked for
};

}  // namespace beambench::db
