#pragma once

// The table `peaks`, which is kept in a run's table bank.

#include <array>

#include "db/midas/table_bank.hpp"

namespace beambench::bench {

inline constexpr const char* kPeakTable = "peaks";

/// A row of the table. Heights are in the channel's unit, and what is not known is NaN.
struct PeakRow {
    std::uint16_t channel = 0;
    double timeNs = 0;
    float height = 0;
    float charge = 0;
    float tailFraction = 0;
    float widthNs = 0;
    bool saturated = false;
};

/// Whether a stored table has the columns that readPeak() needs.
[[nodiscard]] bool holdsPeaks(const db::StoredTable& table);
[[nodiscard]] PeakRow readPeak(const db::StoredTable& table, std::size_t row);

/// One event's rows.
class PeakTable {
public:
    PeakTable(const std::string& heightUnit, const std::string& chargeUnit, std::uint32_t maxRows);

    [[nodiscard]] const db::TableLayout& layout() const { return layout_; }
    [[nodiscard]] std::size_t size() const { return channels_.size(); }
    void clear();
    void add(const PeakRow& row);

    // Both are valid until the table changes.
    [[nodiscard]] db::TableRows forWriting();
    [[nodiscard]] const db::StoredTable& asStored();

private:
    db::TableLayout layout_;
    std::vector<std::uint16_t> channels_;
    std::vector<double> timesNs_;
    std::vector<float> heights_;
    std::vector<float> charges_;
    std::vector<float> tailFractions_;
    std::vector<float> widthsNs_;
    std::vector<std::uint8_t> saturated_;
    std::array<db::ColumnValues, 7> columns_;
    db::StoredTable stored_;
};

}  // namespace beambench::bench
