#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/text_rows.hpp"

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
    };

    /// Columns are then numbered as in `columns` and `optional`. The cells of an optional column that is missing
    /// are empty.
    TableReader(const std::filesystem::path& path, std::vector<std::string> columns,
                const std::vector<std::string>& optional = {});

    /// Returns false at the end.
    bool next(Row& row);

    [[nodiscard]] bool has(std::size_t column) const { return places_.at(column) != SIZE_MAX; }
    [[nodiscard]] const std::string& name(std::size_t column) const { return columns_.at(column); }
    /// The names of all its columns, as the file spells them.
    [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
    [[nodiscard]] const TextStream& text() const { return rows_.text(); }
    /// Nothing unless it is a finite number. A comma that may mark thousands is an error, unless some cell so far,
    /// or in the first 1000 rows, has shown commas to be decimal.
    [[nodiscard]] std::optional<double> optionalNumber(const Row& row, std::size_t column) const;
    [[nodiscard]] double number(const Row& row, std::size_t column) const;

private:
    void requireWhole() const;
    [[nodiscard]] bool areDataNext();
    /// Returns what the line lacks to be the header.
    std::vector<std::string> tryAsHeader(std::string line, std::size_t required);

    RowReader rows_;
    std::vector<std::string> columns_;
    std::vector<std::string> header_;
    std::vector<std::size_t> places_;
    std::vector<std::string> cells_;
    std::size_t width_ = 0;
    char separator_ = ',';
    bool hasDecimalCommas_ = false;
};

/// A small table, read whole.
class Table {
public:
    static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;

    Table(const std::filesystem::path& path, std::vector<std::string> columns,
          const std::vector<std::string>& optional = {});

    [[nodiscard]] std::size_t rows() const { return rows_.size(); }
    [[nodiscard]] std::string text(std::size_t row, std::size_t column) const;
    [[nodiscard]] double number(std::size_t row, std::size_t column) const;
    [[nodiscard]] int integer(std::size_t row, std::size_t column, int least, int most) const;
    [[noreturn]] void fail(std::size_t row, std::string_view cause) const;

private:
    TableReader reader_;
    std::vector<TableReader::Row> rows_;
};

}  // namespace beambench::db
