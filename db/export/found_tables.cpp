// Exports the tables that are found in a run's table banks.

#include <fmt/core.h>

#include <algorithm>

#include "db/export/tables.hpp"

namespace beambench::db {

bool FoundTables::add(const BankReader& banks, const StoredTable& table) {
    if (columns_.size() == kMaxTablesInRun && !columns_.contains(table.name)) {
        banks.fail(fmt::format("the run has more than the limit of {} tables", kMaxTablesInRun));
    }
    const auto [known, isNew] = columns_.try_emplace(table.name, table.columns);
    if (known->second != table.columns) {
        banks.fail(fmt::format("the table {} has other columns than in the events before", table.name));
    }
    return isNew;
}

std::vector<std::string> FoundTables::names() const {
    std::vector<std::string> names;
    std::ranges::transform(columns_, std::back_inserter(names), [](const auto& table) { return table.first; });
    return names;
}

std::vector<Column> columnsOf(const StoredTable& table) {
    std::vector<Column> columns{{"fill"}, {"crate"}};
    for (const TableColumn& stored : table.columns) {
        Column& column = columns.emplace_back(Column{stored.name, stored.unit});
        if (stored.type == ColumnType::Float) {
            column.type = Column::Type::Float;
        } else if (stored.type == ColumnType::Double) {
            column.type = Column::Type::Double;
        }
    }
    return columns;
}

void writeRows(const Place& at, const StoredTable& table, const std::function<void(std::span<const Cell>)>& row) {
    // An event without a CI bank, such as the last of a run, belongs to no fill.
    std::vector<Cell> cells{at.banks.info().value_or(EventInfo{}).fill, at.crate};
    const std::size_t inFront = cells.size();
    cells.resize(inFront + table.columns.size());
    for (std::size_t r = 0; r < table.rows; ++r) {
        for (std::size_t c = 0; c < table.columns.size(); ++c) {
            cells[inFront + c] = std::visit([](auto number) { return Cell(number); }, table.at(r, c));
        }
        row(cells);
    }
}

}  // namespace beambench::db
