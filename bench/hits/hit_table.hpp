#pragma once

// The table `hits`, for signals that a digitizer has measured by itself, and of which there is no waveform.

#include <array>
#include <cmath>

#include "db/midas/table_bank.hpp"
#include "drivers/wire/channel_map.hpp"

namespace beambench::bench {

inline constexpr const char* kHitTable = "hits";

/// What a channel's data are.
enum class Records : std::uint8_t {
    Waveforms,
    StrawHits,
    ListedHits,  ///< as in CoMPASS's lists: a hit has a time stamp and a charge, and is an event of its own
};

/// Of the two kinds of hits, only a tracker's have their channels in the slots of a crate.
[[nodiscard]] inline Records recordsOf(const wire::ChannelMap& map, bool hasOnlyHits) {
    const Records hits = !map.empty() && map.front().slot != 0 ? Records::StrawHits : Records::ListedHits;
    return hasOnlyHits ? hits : Records::Waveforms;
}

/// A row of the table. What is not known is NaN.
struct HitRow {
    std::uint16_t channel = 0;
    double timeNs = 0;  ///< from the opening of the TDCs' window, or the time stamp of a listed hit
    // Only a straw's hit has these.
    float widthNs = NAN;
    float driftNs = NAN;
    // Only a listed hit has these.
    float charge = NAN;
    float shortCharge = NAN;
    std::uint32_t flags = 0;
    bool saturated = false;
};

/// Whether a stored table has the columns that readHit() needs.
[[nodiscard]] bool holdsHits(const db::StoredTable& table, Records records);
[[nodiscard]] HitRow readHit(const db::StoredTable& table, Records records, std::size_t row);

/// One event's rows.
class HitTable {
public:
    HitTable(Records records, std::uint32_t maxRows);

    [[nodiscard]] const db::TableLayout& layout() const { return layout_; }
    [[nodiscard]] std::size_t size() const { return channels_.size(); }
    void clear();
    void add(const HitRow& row);
    /// Valid until the table changes.
    [[nodiscard]] db::TableRows forWriting();

private:
    Records records_;
    db::TableLayout layout_;
    std::vector<std::uint16_t> channels_;
    std::vector<double> timesNs_;
    std::array<std::vector<float>, 2> values_;  ///< the widths and drift times, or the two charges
    std::vector<std::uint32_t> flags_;
    std::vector<std::uint8_t> saturated_;
    std::array<db::ColumnValues, 6> columns_;
};

}  // namespace beambench::bench
