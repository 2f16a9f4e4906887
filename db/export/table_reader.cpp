#include "db/export/table_reader.hpp"

#include <algorithm>

#include "beambench/names.hpp"

namespace beambench::db {
namespace {

bool isAmong(std::string_view name, const std::vector<std::string>& names) {
    return std::ranges::any_of(names, [&](const std::string& own) { return sameName(own, name); });
}

ValueForm formOfSamples(const std::optional<RunHeader>& header) {
    ValueForm form;
    for (const CrateEntry& crate : header ? cratesOf(*header) : std::vector<CrateEntry>()) {
        const ChannelScales scales(header, crate.number);
        for (std::size_t c = 0; c < crate.map.size() && !crate.hasOnlyHits; ++c) {
            form.include(scales.of(c));
        }
    }
    return form;
}

/// The columns may point into `form`.
std::vector<Column> inUnitOf(const ValueForm& form, std::vector<Column> columns) {
    for (Column& column : columns) {
        if (column.unit == kSampleUnit && !form.unit.empty()) {
            column.unit = form.unit;
            const bool isScaled = column.type == Column::Type::Integer && !form.areCounts;
            column.type = isScaled ? Column::Type::Double : column.type;
        }
    }
    return columns;
}

}  // namespace

RunTableReader::RunTableReader(RunReader& run, std::vector<std::string> names, Rework rework, Begin begin)
    : run_(run), names_(std::move(names)), begin_(std::move(begin)), places_(run, std::move(rework)) {
    const ValueForm samples = formOfSamples(run.header());
    for (const TableForm& form : exportTables()) {
        if (isWanted(form.name, form.hasWaveforms)) {
            forms_.emplace_back(&form, [take = begin_(form.name, inUnitOf(samples, form.columns))](
                                           std::initializer_list<Cell> cells) { take(cells); });
        }
    }
    if (isAmong(kChannelsTable, names_) || (names_.empty() && run.header())) {
        beginChannels();
    }
    const std::vector<std::string> usual = exportTableNames();
    readsTableBanks_ = names_.empty() ||
                       !std::ranges::all_of(names_, [&](const std::string& own) { return isAmong(own, usual); });
}

bool RunTableReader::isWanted(std::string_view table, bool hasWaveforms) const {
    return names_.empty() ? !hasWaveforms : isAmong(table, names_);
}

void RunTableReader::beginChannels() {
    const std::optional<RunHeader>& header = run_.header();
    if (!header) {
        run_.file().fail("was not written by beambench, so it does not describe its channels");
    }
    const TakeCells take = begin_(kChannelsTable, channelColumns());
    for (const CrateEntry& crate : cratesOf(*header)) {
        writeChannels(crate, [&](std::initializer_list<Cell> cells) { take(cells); });
    }
}

bool RunTableReader::next() {
    if (forms_.empty() && !readsTableBanks_) {
        return false;
    }
    if (places_.visitNext([this](const Place& place) { read(place); })) {
        return true;
    }
    requireAllFound();
    return false;
}

void RunTableReader::read(const Place& place) {
    for (const auto& [form, row] : forms_) {
        form->write(place, row);
    }
    if (!readsTableBanks_) {
        return;
    }
    for (const StoredTable& table : place.tables()) {
        if (found_.add(place.banks, table) && isWanted(table.name) && !isAmong(table.name, exportTableNames())) {
            takersOfFound_[table.name] = begin_(table.name, columnsOf(table));
        }
        if (const auto take = takersOfFound_.find(table.name); take != takersOfFound_.end()) {
            writeRows(place, table, take->second);
        }
    }
}

void RunTableReader::requireAllFound() const {
    std::vector<std::string> all = exportTableNames();
    std::ranges::copy(found_.names(), std::back_inserter(all));
    for (const std::string& name : names_) {
        if (!isAmong(name, all)) {
            throw InputError(describeUnknownName("table", name, all));
        }
    }
}

}  // namespace beambench::db
