// Writes one of a run's tables as CSV.

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "db/export/table_reader.hpp"
#include "db/io/csv_writer.hpp"

namespace beambench::db {

std::uint64_t exportTable(RunReader& run, std::string_view table, const std::filesystem::path& csv,
                          Existing existing, const Rework& rework) {
    std::unique_ptr<CsvWriter> writer;
    const auto begin = [&](std::string_view /*table*/, std::span<const Column> columns) {
        std::vector<std::string_view> names;
        std::ranges::transform(columns, std::back_inserter(names), &Column::name);
        writer = std::make_unique<CsvWriter>(csv, existing, fmt::to_string(fmt::join(names, ",")));
        return [&writer](std::span<const Cell> cells) {
            for (const Cell& cell : cells) {
                std::visit([&](auto value) { writer->cell(value); }, cell);
            }
            writer->endRow();
        };
    };
    for (RunTableReader reader(run, {std::string(table)}, rework, begin); reader.next();) {
    }
    writer->commit();
    return writer->rows();
}

}  // namespace beambench::db
