#include "db/sqlite/database.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "db/io/user_folder.hpp"
#include "db/sqlite/schema.hpp"

namespace beambench::db {
namespace {

constexpr std::int64_t kApplicationId = 0x4245414D;  // "BEAM"

using sql::integer;

sql::Value integerIf(bool known, std::uint32_t value) {
    return known ? integer(value) : sql::Value();
}

}  // namespace

std::filesystem::path Database::defaultPath() {
    const std::filesystem::path folder = userFolder("XDG_DATA_HOME", ".local/share");
    if (folder.empty()) {
        throw InputError("neither XDG_DATA_HOME nor HOME is set: name the database with --db");
    }
    return folder / "bench.sqlite";
}

std::int64_t Database::schemaVersion() {
    return kMigrations.size();
}

Database::Database(const std::filesystem::path& path, std::chrono::milliseconds patience)
    : connection_(std::filesystem::absolute(path.empty() ? defaultPath() : path), patience) {
    connection_.executeScript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON");
    if (checkedVersion() < schemaVersion()) {
        connection_.transact([this] { migrate(); });
    }
    connection_.preferWriteAheadLog();
}

std::int64_t Database::checkedVersion() {
    // All three are read in one statement, since another program may be creating the file just now.
    const sql::Row found = connection_
                               .query(
                                   "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master) "
                                   "FROM pragma_user_version, pragma_application_id")
                               .at(0);
    const std::int64_t version = std::get<std::int64_t>(found[0]);
    const bool blank = std::get<std::int64_t>(found[2]) == 0;
    if (!blank && (std::get<std::int64_t>(found[1]) != kApplicationId || version < 1)) {
        throw InputError(connection_.path().string() + ": is another program's database; name another with --db");
    }
    if (version > schemaVersion()) {
        throw InputError(fmt::format("{}: has schema {}, and this beambench knows up to {}: upgrade it",
                                     connection_.path().string(), version, schemaVersion()));
    }
    return blank ? 0 : version;
}

void Database::migrate() {
    for (auto step = static_cast<std::size_t>(checkedVersion()); step < kMigrations.size(); ++step) {
        connection_.executeScript(kMigrations.at(step));
        connection_.executeScript(
            fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, step + 1).c_str());
    }
}

std::uint32_t Database::reserveRuns(std::size_t count, std::uint32_t floor) {
    std::int64_t last = 0;
    connection_.transact([&] {
        last = connection_.queryInteger(
            "SELECT max(coalesce(max(run), 0), coalesce((SELECT highest FROM reserved_runs), 0), ?) FROM runs",
            {integer(floor)});
        if (last + static_cast<std::int64_t>(count) > UINT32_MAX) {
            throw InputError(
                "run numbers are used up: a run file in the output folder has the highest possible number");
        }
        connection_.query("INSERT OR REPLACE INTO reserved_runs VALUES (1, ? + ?)", {last, integer(count)});
    });
    return static_cast<std::uint32_t>(last + 1);
}

std::uint32_t Database::beginRun(const RunHeader& header, std::uint32_t floor) {
    std::uint32_t run = 0;
    connection_.transact([&] { run = beginRunAs(header, reserveRuns(1, floor)); });
    return run;
}

std::uint32_t Database::beginRunAs(const RunHeader& header, std::uint32_t run) {
    connection_.transact([&] { insertRun(header, run); });
    return run;
}

void Database::insertRun(const RunHeader& header, std::int64_t run) {
    connection_.query(
        "INSERT INTO runs (run, started, source, origin, emulated, backend, device, version, settings, identity) "
        "VALUES (?, strftime('%Y-%m-%dT%H:%M:%fZ', ? / 1e9, 'unixepoch'), ?, ?, ?, ?, ?, ?, ?, ?)",
        {run, header.startedUnixNs, header.source, header.origin, integer(header.emulated), header.backend,
         header.device, header.version, toJson(header.settings),
         header.identity.empty() ? sql::Value() : header.identity});
    std::vector<std::int64_t> sets = header.constants.sets;
    for (const CrateEntry& crate : header.crates) {
        sets.insert(sets.end(), crate.constants.sets.begin(), crate.constants.sets.end());
    }
    for (const std::int64_t set : sets) {
        connection_.query(
            "INSERT OR IGNORE INTO run_calibrations (run, set_id) SELECT ?, id FROM calibration_sets WHERE id = ?",
            {run, set});
    }
}

void Database::addFile(std::uint32_t run, std::size_t subrun, const std::filesystem::path& file) {
    connection_.query(
        "INSERT OR IGNORE INTO run_files (run, subrun, path) VALUES (?, ?, ?)",
        {integer(run), integer(subrun), std::filesystem::absolute(file).lexically_normal().string()});
}

void Database::endRun(const RunHeader& header, unsigned crate, const RunOutcome& outcome) {
    connection_.transact([&] {
        connection_.query(
            "UPDATE runs SET ended = strftime('%Y-%m-%dT%H:%M:%fZ'), error = nullif(?, ''), fills_triggered = ?, "
            "fills_written = ?, fills_lost = ?, fills_damaged = ?, islands = ?, raw_bytes = ? WHERE run = ?",
            {outcome.error, integer(outcome.fills.triggered), integer(outcome.fills.written),
             integer(outcome.fills.lost), integer(outcome.fills.damaged), integer(outcome.islands),
             integer(outcome.rawBytes), integer(header.run)});
        for (std::size_t subrun = 0; subrun < outcome.files.size(); ++subrun) {
            addFile(header.run, subrun, outcome.files[subrun]);
        }
        for (std::int64_t subrun = 0; const std::optional<Checksum>& sum : outcome.checksums) {
            if (sum) {
                connection_.query("UPDATE run_files SET bytes = ?, xxh3 = ? WHERE run = ? AND subrun = ?",
                                  {integer(sum->bytes), sum->xxh3, integer(header.run), subrun});
            }
            ++subrun;
        }
        const CrateEntry entry = header.crate(crate);
        for (const PedestalMeasurement& measured : outcome.pedestals) {
            const wire::Cable& cable = entry.map.at(measured.channel);
            const bool hasBoard = measured.boardSerial.has_value();
            connection_.query(
                "INSERT INTO pedestals (run, crate, channel, slot, board_serial, board_channel, emulated, fills, "
                "pedestal, noise) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                {integer(header.run), integer(crate), integer(measured.channel), integerIf(hasBoard, cable.slot),
                 integerIf(hasBoard, measured.boardSerial.value_or(0)), integerIf(hasBoard, cable.channel),
                 integer(header.emulated), integer(measured.fills), measured.pedestal, measured.noise});
        }
    });
}

}  // namespace beambench::db
