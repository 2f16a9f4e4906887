#pragma once

// Presents a run as tables, for all exports alike. The code is in places.cpp, tables.cpp, channel_table.cpp and
// found_tables.cpp.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "db/export/channel_scales.hpp"
#include "db/io/output_file.hpp"
#include "db/midas/banks.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::db {

/// One value in a table. A number that is not known is NaN.
using Cell = std::variant<std::int64_t, double, float, std::string_view>;
using TakeRow = std::function<void(std::initializer_list<Cell>)>;

/// A column with this unit is in the unit of the run's samples, whatever that is.
inline constexpr std::string_view kSampleUnit = "ADC counts";

inline constexpr std::string_view kMixedUnits = "see channels/unit";

/// The type and unit of a column or a dataset that holds the values of several channels or crates.
struct ValueForm {
    bool areCounts = true;  ///< if not, the values are scaled and stored as doubles
    std::string unit;

    void include(const SampleScale& scale) {
        areCounts = areCounts && scale.isPlain();
        unit = unit.empty() || unit == scale.unitName() ? scale.unitName() : std::string(kMixedUnits);
    }
};

struct Column {
    enum class Type : std::uint8_t { Integer, Double, Float, Text };

    std::string_view name;
    std::string_view unit;
    Type type = Type::Integer;
};

/// Gives a fill's pulses and positrons in place of the stored ones.
using Reconstruct = std::function<std::optional<Reconstruction>(const BankReader&)>;

/// What an export works out again, in place of what the run has stored. Either may be empty.
struct Rework {
    Reconstruct reconstruct;
    /// Gives a table that replaces the event's own of that name, or null. It is valid until the next call.
    std::function<const StoredTable*(const BankReader&)> makeTable;
};

/// One crate's part of an event.
struct Place {
    const BankReader& banks;
    std::int64_t fill;
    std::int64_t crate;
    std::int64_t flush;  ///< how many Q histograms were stored before this event
    const ChannelScales& scales;
    const wire::ChannelMap& map;  ///< empty for another program's file
    std::optional<Reconstruction> reconstruction;
    /// The crates that the event lacks. Only the event's first crate lists them.
    std::vector<std::int64_t> missing;
    const StoredTable* madeTable = nullptr;

    /// The tables of the table bank, with the one that was made again.
    [[nodiscard]] std::vector<StoredTable> tables() const;
};

/// A fill's islands, without the zeros that stand in for absent channels.
[[nodiscard]] std::vector<StoredIsland> presentIslands(const BankReader& banks);
/// How many fills a channel of a Q histogram adds up; NaN if the file does not say.
[[nodiscard]] double fillsOf(const StoredHistogram& histogram, std::size_t channel);
/// A Q histogram's bin, and a channel's pedestal sum, in the channel's unit. Each includes the scale's zero once
/// for every sample that it adds up.
[[nodiscard]] double scaledBin(const Place& at, const StoredHistogram& histogram, std::size_t index);
[[nodiscard]] double scaledPedestalSum(const Place& at, const StoredHistogram& histogram, std::size_t channel);

/// A table that every run has. The others are found in its table banks.
struct TableForm {
    std::string_view name;
    std::vector<Column> columns;
    void (*write)(const Place&, const TakeRow&);
    bool isBulky = false;  ///< it has a row for every sample or bin, so HDF5 keeps it as an array
    bool hasWaveforms = false;
};

[[nodiscard]] std::span<const TableForm> exportTables();
/// The names of exportTables(), and that of the table of channels.
[[nodiscard]] std::vector<std::string> exportTableNames();

/// The table of channels comes from the run's header, and not from its events.
inline constexpr std::string_view kChannelsTable = "channels";
[[nodiscard]] std::span<const Column> channelColumns();
void writeChannels(const CrateEntry& crate, const TakeRow& row);
/// The crates that the header lists, or else the run's only crate.
[[nodiscard]] std::vector<CrateEntry> cratesOf(const RunHeader& header);

/// The tables that were found so far in a run's table banks.
class FoundTables {
public:
    /// Returns whether the table is new. Throws InputError if it had other columns before, or is one too many.
    bool add(const BankReader& banks, const StoredTable& table);
    [[nodiscard]] std::vector<std::string> names() const;

private:
    std::map<std::string, std::vector<TableColumn>> columns_;
};

/// The columns of a table from a table bank, with fill and crate in front. They point into `table`.
[[nodiscard]] std::vector<Column> columnsOf(const StoredTable& table);
void writeRows(const Place& at, const StoredTable& table, const std::function<void(std::span<const Cell>)>& row);

/// Goes through a run's events. The run must outlive it.
class PlaceReader {
public:
    PlaceReader(RunReader& run, Rework rework) : run_(run), rework_(std::move(rework)) {}

    /// Reads one event, and visits each crate's part of it. Returns false at the run's end.
    bool visitNext(const std::function<void(const Place&)>& visit);

private:
    struct Crate {
        ChannelScales scales;
        wire::ChannelMap map;
    };

    RunReader& run_;
    Rework rework_;
    std::map<unsigned, Crate> crates_;
    std::int64_t fills_ = 0;  ///< for g-2's own files, which do not number them
    std::int64_t flushes_ = 0;
};

/// Reads the run to its end, and visits each crate's part of each event.
void forEachPlace(RunReader& run, const Rework& rework, const std::function<void(const Place&)>& visit);

}  // namespace beambench::db
