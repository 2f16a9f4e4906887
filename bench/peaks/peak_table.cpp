#include "bench/peaks/peak_table.hpp"

#include <algorithm>
#include <array>

#include "db/io/bytes.hpp"

namespace beambench::bench {
namespace {

using db::ColumnType;

constexpr std::array kPeakColumnTypes{ColumnType::UInt16, ColumnType::Double, ColumnType::Float, ColumnType::Float,
                                      ColumnType::Float,  ColumnType::Float,  ColumnType::UInt8};

template <class T>
T cellOf(const db::StoredTable& table, std::size_t column, std::size_t row) {
    return db::load<T>(&table.values[column][row * sizeof(T)]);
}

std::vector<db::TableColumn> peakColumns(const std::string& heightUnit, const std::string& chargeUnit) {
    // A file may call its unit anything, but a table takes only short and plain ones.
    const auto plain = [](const std::string& unit) {
        const bool fits = unit.size() <= db::kMaxTableTextBytes &&
                          std::ranges::none_of(unit, [](unsigned char c) { return c < ' '; });
        return fits ? unit : "see channels/unit";
    };
    std::vector<db::TableColumn> columns{{.name = "channel"},
                                         {.name = "time_ns", .unit = "ns"},
                                         {.name = "height", .unit = plain(heightUnit)},
                                         {.name = "charge", .unit = plain(chargeUnit)},
                                         {.name = "tail_fraction"},
                                         {.name = "width_ns", .unit = "ns"},
                                         {.name = "saturated"}};
    for (std::size_t c = 0; c < columns.size(); ++c) {
        columns[c].type = kPeakColumnTypes.at(c);
    }
    return columns;
}

}  // namespace

bool holdsPeaks(const db::StoredTable& table) {
    const std::span columns =
        std::span(table.columns).first(std::min(table.columns.size(), kPeakColumnTypes.size()));
    return std::ranges::equal(columns, kPeakColumnTypes, {}, &db::TableColumn::type);
}

PeakRow readPeak(const db::StoredTable& table, std::size_t row) {
    return {cellOf<std::uint16_t>(table, 0, row),
            cellOf<double>(table, 1, row),
            cellOf<float>(table, 2, row),
            cellOf<float>(table, 3, row),
            cellOf<float>(table, 4, row),
            cellOf<float>(table, 5, row),
            cellOf<std::uint8_t>(table, 6, row) != 0};
}

PeakTable::PeakTable(const std::string& heightUnit, const std::string& chargeUnit, std::uint32_t maxRows)
    : layout_(kPeakTable, peakColumns(heightUnit, chargeUnit), maxRows),
      stored_{layout_.name(), layout_.columns()} {}

void PeakTable::clear() {
    channels_.clear();
    timesNs_.clear();
    heights_.clear();
    charges_.clear();
    tailFractions_.clear();
    widthsNs_.clear();
    saturated_.clear();
}

void PeakTable::add(const PeakRow& row) {
    channels_.push_back(row.channel);
    timesNs_.push_back(row.timeNs);
    heights_.push_back(row.height);
    charges_.push_back(row.charge);
    tailFractions_.push_back(row.tailFraction);
    widthsNs_.push_back(row.widthNs);
    saturated_.push_back(row.saturated ? 1 : 0);
}

db::TableRows PeakTable::forWriting() {
    columns_ = {channels_, timesNs_, heights_, charges_, tailFractions_, widthsNs_, saturated_};
    return {&layout_, columns_};
}

const db::StoredTable& PeakTable::asStored() {
    stored_.rows = static_cast<std::uint32_t>(size());
    stored_.values.clear();
    for (const db::ColumnValues& column : forWriting().columns) {
        stored_.values.push_back(std::visit([](auto values) { return std::as_bytes(values); }, column));
    }
    return stored_;
}

}  // namespace beambench::bench
