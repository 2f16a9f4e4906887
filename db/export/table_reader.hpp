#pragma once

#include "db/export/tables.hpp"

namespace beambench::db {

/// Reads some of a run's tables in one pass, event by event. Faults throw InputError.
class RunTableReader {
public:
    using TakeCells = std::function<void(std::span<const Cell>)>;
    /// It is called once for each table, and returns what takes the table's rows. The columns have the run's own
    /// units, and are valid only during the call.
    using Begin = std::function<TakeCells(std::string_view table, std::span<const Column>)>;

    /// Without names, it reads all tables but those of waveforms. The run must outlive the reader.
    RunTableReader(RunReader& run, std::vector<std::string> names, Rework rework, Begin begin);

    /// Reads one event. At the run's end it returns false, or throws if a name was that of no table.
    bool next();

private:
    [[nodiscard]] bool isWanted(std::string_view table, bool hasWaveforms = false) const;
    void beginChannels();
    void read(const Place& place);
    void requireAllFound() const;

    RunReader& run_;
    std::vector<std::string> names_;
    Begin begin_;
    PlaceReader places_;
    std::vector<std::pair<const TableForm*, TakeRow>> forms_;
    bool readsTableBanks_ = true;
    FoundTables found_;
    std::map<std::string, TakeCells> takersOfFound_;
};

/// Writes one of a run's tables as CSV, and returns its number of rows. Throws InputError if the run has no table
/// of that name.
std::uint64_t exportTable(RunReader& run, std::string_view table, const std::filesystem::path& csv,
                          Existing existing, const Rework& rework = {});

}  // namespace beambench::db
