#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::db {

/// A small table that a person typed or saved from a spreadsheet. The header is the first line that names all the
/// wanted columns, in any order and case, between commas, semicolons or tabs. Empty rows and rows that start with
/// # are passed over. Faults throw InputError with the file and line.
class Table {
public:
    static constexpr std::size_t kMaxBytes = std::size_t{16} << 20;

    /// Columns are then numbered as in `columns` and `optional`, which are in lower case. The cells of an optional
    /// column that is missing are empty.
    Table(const std::filesystem::path& path, std::vector<std::string> columns,
          const std::vector<std::string>& optional = {});

    [[nodiscard]] std::size_t rows() const { return rows_.size(); }
    [[nodiscard]] std::string text(std::size_t row, std::size_t column) const;
    [[nodiscard]] double number(std::size_t row, std::size_t column) const;
    [[nodiscard]] int integer(std::size_t row, std::size_t column, int least, int most) const;
    [[noreturn]] void fail(std::size_t row, std::string_view cause) const;

private:
    struct Row {
        std::size_t line;
        std::vector<std::string> cells;
    };

    std::string file_;
    std::vector<std::string> columns_;
    std::vector<Row> rows_;
    bool hasDecimalCommas_ = false;  ///< some cell's comma cannot mark thousands
};

}  // namespace beambench::db
