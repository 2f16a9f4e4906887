#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "db/io/checksum.hpp"
#include "db/midas/run_header.hpp"
#include "db/sqlite/connection.hpp"

namespace beambench::db {

/// A channel's baseline over a run, from the pedestal windows that held no pulse.
struct PedestalMeasurement {
    std::uint32_t channel = 0;
    std::optional<std::uint32_t> boardSerial;
    std::uint64_t fills = 0;
    double pedestal = 0;
    double noise = 0;
};

struct RunOutcome {
    std::string error;  ///< empty for a run that ended as asked
    FillCounts fills;
    std::uint64_t islands = 0;
    std::uint64_t rawBytes = 0;
    std::vector<std::filesystem::path> files;
    std::vector<PedestalMeasurement> pedestals;
    std::vector<std::optional<Checksum>> checksums;  ///< of the files, as far as they are known
};

/// The bench's one database. Several programs may have it open at once.
class Database {
public:
    /// beambench/bench.sqlite in the XDG data folder.
    [[nodiscard]] static std::filesystem::path defaultPath();
    [[nodiscard]] static std::int64_t schemaVersion();

    /// Creates the file, or brings an older schema up to date. Refuses a newer one, and other programs' files.
    /// An empty path is the default one.
    /// `patience` is how long it waits for another program that is writing.
    explicit Database(const std::filesystem::path& path,
                      std::chrono::milliseconds patience = std::chrono::seconds(30));

    /// Records the run's start, and returns its number: the next free one above `floor`.
    std::uint32_t beginRun(const RunHeader& header, std::uint32_t floor);
    /// Reserves `count` run numbers above `floor`, which no other program will then get, and returns the first.
    std::uint32_t reserveRuns(std::size_t count, std::uint32_t floor);
    /// Records the start of a run under a number that was reserved. Throws if the number is taken.
    std::uint32_t beginRunAs(const RunHeader& header, std::uint32_t run);
    void addFile(std::uint32_t run, std::size_t subrun, const std::filesystem::path& file);
    void endRun(const RunHeader& header, unsigned crate, const RunOutcome& outcome);

    [[nodiscard]] sql::Connection& connection() { return connection_; }

private:
    /// Returns the schema's version, which is 0 for an empty file. Throws InputError for a schema that cannot be
    /// brought up to date.
    std::int64_t checkedVersion();
    void migrate();
    void insertRun(const RunHeader& header, std::int64_t run);

    sql::Connection connection_;
};

}  // namespace beambench::db
