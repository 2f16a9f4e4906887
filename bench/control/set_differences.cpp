#include "bench/control/set_differences.hpp"

#include <cmath>

#include "bench/control/records.hpp"
#include "db/sqlite/calibrations.hpp"

namespace beambench::bench {

Report reportSetDifferences(db::Database& database, std::int64_t first, std::int64_t second) {
    Table parts = compareSets(database, first, second);
    const std::size_t same =
        std::erase_if(parts.rows, [&](const auto& row) { return parts.at(row, "same") == Cell(true); });
    parts.columns.pop_back();
    double largest = 0;
    for (const Table::Row& row : parts.rows) {
        largest = std::max(largest, std::abs(std::get<double>(parts.at(row, "difference"))));
    }
    const std::string kind = db::Calibrations(database).get(first).kind;
    Report report;
    report.add("kind", kind).add("unit", db::kindNamed(kind).unit).add("same", same);
    report.add("different", parts.rows.size()).add("largest_difference", largest);
    report.addTable("differences", parts);
    return report;
}

}  // namespace beambench::bench
