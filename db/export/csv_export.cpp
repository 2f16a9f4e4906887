// Writes one of a run's tables as CSV.

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "db/export/tables.hpp"
#include "db/io/csv_writer.hpp"

namespace beambench::db {
namespace {

/// A CSV file with a heading for each column.
class CsvTable {
public:
    CsvTable(const std::filesystem::path& path, Existing existing, std::span<const Column> columns)
        : writer_(path, existing, headingOf(columns)) {}

    void add(std::span<const Cell> cells) {
        for (const Cell& cell : cells) {
            std::visit([&](auto value) { writer_.cell(value); }, cell);
        }
        writer_.endRow();
    }

    [[nodiscard]] TakeRow taker() {
        return [this](std::initializer_list<Cell> cells) { add(cells); };
    }

    /// Returns the number of rows.
    std::uint64_t commit() {
        writer_.commit();
        return writer_.rows();
    }

private:
    static std::string headingOf(std::span<const Column> columns) {
        std::vector<std::string_view> names;
        std::ranges::transform(columns, std::back_inserter(names), &Column::name);
        return fmt::to_string(fmt::join(names, ","));
    }

    CsvWriter writer_;
};

std::uint64_t exportChannels(RunReader& run, const std::filesystem::path& path, Existing existing) {
    const std::optional<RunHeader>& header = run.header();
    if (!header) {
        run.file().fail("was not written by beambench, so it does not describe its channels");
    }
    CsvTable csv(path, existing, channelColumns());
    for (const CrateEntry& crate : cratesOf(*header)) {
        writeChannels(crate, csv.taker());
    }
    return csv.commit();
}

std::uint64_t exportFromTableBanks(RunReader& run, std::string_view name, const std::filesystem::path& path,
                                   Existing existing, const Rework& rework) {
    FoundTables found;
    std::unique_ptr<CsvTable> csv;  // made at the table's first event, which gives the columns
    forEachPlace(run, {.makeTable = rework.makeTable}, [&](const Place& place) {
        for (const StoredTable& table : place.tables()) {
            const bool isNew = found.add(place.banks, table);
            if (!sameName(table.name, name)) {
                continue;
            }
            if (isNew) {
                csv = std::make_unique<CsvTable>(path, existing, columnsOf(table));
            }
            writeRows(place, table, [&](std::span<const Cell> cells) { csv->add(cells); });
        }
    });
    if (!csv) {
        std::vector<std::string> names = exportTableNames();
        std::ranges::copy(found.names(), std::back_inserter(names));
        throw InputError(describeUnknownName("table", name, names));
    }
    return csv->commit();
}

}  // namespace

std::uint64_t exportTable(RunReader& run, std::string_view table, const std::filesystem::path& csv,
                          Existing existing, const Rework& rework) {
    if (sameName(table, kChannelsTable)) {
        return exportChannels(run, csv, existing);
    }
    const std::span<const TableForm> forms = exportTables();
    const auto form = std::ranges::find_if(forms, [&](const TableForm& own) { return sameName(own.name, table); });
    if (form == forms.end()) {
        return exportFromTableBanks(run, table, csv, existing, rework);
    }
    CsvTable file(csv, existing, form->columns);
    const TakeRow row = file.taker();
    forEachPlace(run, rework, [&](const Place& place) { form->write(place, row); });
    return file.commit();
}

}  // namespace beambench::db
