#include "bench/hits/hit_table.hpp"

#include <algorithm>

#include "db/io/bytes.hpp"

namespace beambench::bench {
namespace {

const std::vector<db::TableColumn>& hitColumns(Records records) {
    using enum db::ColumnType;
    static const std::vector<db::TableColumn> ofStraws{
        {"channel", UInt16}, {"time_ns", Double, "ns"}, {"width_ns", Float, "ns"}, {"drift_ns", Float, "ns"}};
    static const std::vector<db::TableColumn> ofLists{{"channel", UInt16}, {"time_ns", Double, "ns"},
                                                      {"charge", Float},   {"short_charge", Float},
                                                      {"flags", UInt32},   {"saturated", UInt8}};
    return records == Records::StrawHits ? ofStraws : ofLists;
}

}  // namespace

bool holdsHits(const db::StoredTable& table, Records records) {
    const std::vector<db::TableColumn>& wanted = hitColumns(records);
    return table.columns.size() >= wanted.size() &&
           std::ranges::equal(std::span(table.columns).first(wanted.size()), wanted);
}

HitRow readHit(const db::StoredTable& table, Records records, std::size_t row) {
    const auto cell = [&]<class T>(std::size_t column, T& value) {
        value = db::load<T>(&table.values[column][row * sizeof(T)]);
    };
    HitRow hit;
    const bool isStraw = records == Records::StrawHits;
    cell(0, hit.channel);
    cell(1, hit.timeNs);
    cell(2, isStraw ? hit.widthNs : hit.charge);
    cell(3, isStraw ? hit.driftNs : hit.shortCharge);
    if (!isStraw) {
        cell(4, hit.flags);
        hit.saturated = table.values[5][row] != std::byte{0};
    }
    return hit;
}

HitTable::HitTable(Records records, std::uint32_t maxRows)
    : records_(records), layout_(kHitTable, hitColumns(records), maxRows) {}

void HitTable::clear() {
    channels_.clear();
    timesNs_.clear();
    values_[0].clear();
    values_[1].clear();
    flags_.clear();
    saturated_.clear();
}

void HitTable::add(const HitRow& row) {
    const bool isStraw = records_ == Records::StrawHits;
    channels_.push_back(row.channel);
    timesNs_.push_back(row.timeNs);
    values_[0].push_back(isStraw ? row.widthNs : row.charge);
    values_[1].push_back(isStraw ? row.driftNs : row.shortCharge);
    if (!isStraw) {
        flags_.push_back(row.flags);
        saturated_.push_back(row.saturated ? 1 : 0);
    }
}

db::TableRows HitTable::forWriting() {
    columns_ = {channels_, timesNs_, values_[0], values_[1], flags_, saturated_};
    return {&layout_, std::span(columns_).first(layout_.columns().size())};
}

}  // namespace beambench::bench
