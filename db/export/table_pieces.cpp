#include "db/export/table_pieces.hpp"

#include <utility>

namespace beambench::db {

void TablePiece::add(std::span<const Cell> row) {
    const auto append = []<class Kept, class Given>(std::vector<Kept>& all, Given value) {
        if constexpr (std::is_constructible_v<Kept, Given>) {
            all.push_back(static_cast<Kept>(value));
        } else {
            throw std::logic_error("a table has text and numbers in one column");
        }
    };
    for (std::size_t c = 0; c < columns.size(); ++c) {
        auto& cells = columns[c].cells;
        if (const auto* whole = std::get_if<std::vector<std::int64_t>>(&cells);
            whole != nullptr && !std::holds_alternative<std::int64_t>(row[c])) {
            cells = std::vector<double>(whole->begin(), whole->end());
        }
        std::visit(append, cells, row[c]);
    }
    ++rows;
}

TablePieces::TablePieces(RunReader& run, std::vector<std::string> names, Rework rework, std::size_t rows)
    : rows_(std::max<std::size_t>(rows, 1)),
      reader_(run, std::move(names), std::move(rework), std::bind_front(&TablePieces::begin, this)) {}

RunTableReader::TakeCells TablePieces::begin(std::string_view table, std::span<const Column> columns) {
    TablePiece empty{std::string(table)};
    for (const Column& column : columns) {
        empty.columns.push_back({std::string(column.name), std::string(column.unit)});
        auto& cells = empty.columns.back().cells;
        if (column.type == Column::Type::Double) {
            cells = std::vector<double>();
        } else if (column.type == Column::Type::Float) {
            cells = std::vector<float>();
        } else if (column.type == Column::Type::Text) {
            cells = std::vector<std::string>();
        }
    }
    tables_.push_back({empty, empty});
    return [&piece = tables_.back().piece](std::span<const Cell> row) { piece.add(row); };
}

std::optional<TablePiece> TablePieces::next(const std::function<void()>& meanwhile) {
    for (;; hasEnded_ = !reader_.next()) {
        for (Growing& own : tables_) {
            if (hasEnded_ ? own.piece.rows > 0 || !own.wasGiven : own.piece.rows >= rows_) {
                own.wasGiven = true;
                return std::exchange(own.piece, own.empty);
            }
        }
        if (hasEnded_) {
            return std::nullopt;
        }
        meanwhile();
    }
}

}  // namespace beambench::db
