#pragma once

#include <deque>

#include "db/export/table_reader.hpp"

namespace beambench::db {

/// Some rows of a table, column by column.
struct TablePiece {
    struct Values {
        std::string name;
        std::string unit;
        std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<float>, std::vector<std::string>>
            cells;
    };

    std::string table;
    std::vector<Values> columns;
    std::size_t rows = 0;

    /// A column of whole numbers becomes one of doubles if it gets any other number, such as NaN.
    void add(std::span<const Cell> row);
};

/// Reads a run's tables in pieces, so that its memory does not grow with the run.
class TablePieces {
public:
    /// A piece ends with the event in which it reaches `rows` rows. The rest is as for RunTableReader.
    TablePieces(RunReader& run, std::vector<std::string> names, Rework rework, std::size_t rows);
    TablePieces(const TablePieces&) = delete;
    TablePieces& operator=(const TablePieces&) = delete;
    ~TablePieces() = default;

    /// Nothing at the end. A table without rows gives one empty piece. `meanwhile` is called for each event, and
    /// may throw.
    [[nodiscard]] std::optional<TablePiece> next(const std::function<void()>& meanwhile = [] {});

private:
    struct Growing {
        TablePiece empty;
        TablePiece piece;
        bool wasGiven = false;
    };

    RunTableReader::TakeCells begin(std::string_view table, std::span<const Column> columns);

    std::size_t rows_;
    bool hasEnded_ = false;
    std::deque<Growing> tables_;
    RunTableReader reader_;
};

}  // namespace beambench::db
