#include "db/sqlite/file_catalogue.hpp"

#include <array>
#include <set>

#include "db/midas/run_files.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::db {

using sql::integer;

std::vector<std::uint32_t> FileCatalogue::runs() {
    std::vector<std::uint32_t> runs;
    for (const sql::Row& row : database_.connection().query("SELECT run FROM runs WHERE NOT left_behind")) {
        runs.push_back(static_cast<std::uint32_t>(std::get<std::int64_t>(row[0])));
    }
    return runs;
}

bool FileCatalogue::hasEnded(std::uint32_t run) {
    return database_.connection().queryInteger("SELECT count(ended) FROM runs WHERE run = ?", {integer(run)}) != 0;
}

std::vector<CataloguedFile> FileCatalogue::filesOf(std::uint32_t run) {
    sql::Connection& connection = database_.connection();
    Catalogue catalogue(database_);
    std::vector<CataloguedFile> files;
    for (const sql::Row& row : connection.query(
             "SELECT subrun, path, bytes, xxh3 FROM run_files WHERE run = ?1 UNION ALL SELECT NULL, report, "
             "report_bytes, report_xxh3 FROM procedures WHERE run = ?1 AND report NOT NULL ORDER BY 1",
             {integer(run)})) {
        CataloguedFile file{run, sql::nullable<std::int64_t>(row[0]), std::get<std::string>(row[1])};
        if (const auto xxh3 = sql::nullable<std::string>(row[3])) {
            file.checksum = {static_cast<std::uint64_t>(sql::nullable<std::int64_t>(row[2]).value_or(0)), *xxh3};
        }
        file.found = file.subrun ? catalogue.locateFile(run, file.stored) : catalogue.reportOf(run);
        // A file whose start is damaged no longer shows its run's identity. Its checksum then tells.
        const std::filesystem::path written = connection.path().parent_path() / file.stored;
        if (std::error_code absent;
            file.found.empty() && file.checksum && std::filesystem::is_regular_file(written, absent)) {
            file.found = written;
        }
        files.push_back(std::move(file));
    }
    if (const CataloguedFile last = files.empty() ? CataloguedFile() : files.back();
        last.subrun && !hasEnded(run)) {
        for (std::int64_t subrun = *last.subrun; const std::filesystem::path& later : subrunsAfter(last.found)) {
            files.push_back({run, ++subrun, later, std::nullopt, later});
        }
    }
    return files;
}

void FileCatalogue::becomeCopy() {
    database_.connection().executeScript("UPDATE runs SET left_behind = 1; DELETE FROM bias_holds");
}

void FileCatalogue::keep(const CataloguedFile& file) {
    sql::Connection& connection = database_.connection();
    const sql::Value bytes = file.checksum ? integer(file.checksum->bytes) : sql::Value();
    const sql::Value xxh3 = file.checksum ? file.checksum->xxh3 : sql::Value();
    if (file.subrun) {
        connection.query(
            "INSERT OR REPLACE INTO run_files (run, subrun, path, bytes, xxh3) VALUES (?, ?, ?, ?, ?)",
            {file.run, *file.subrun, file.stored.string(), bytes, xxh3});
    } else {
        connection.query("UPDATE procedures SET report = ?, report_bytes = ?, report_xxh3 = ? WHERE run = ?",
                         {file.stored.string(), bytes, xxh3, file.run});
    }
    connection.query("UPDATE runs SET left_behind = 0 WHERE run = ?", {file.run});
}

std::string FileCatalogue::recordsMissingFrom(Database& newer) {
    // Each query gives one text for each record, which tells it from those of any other bench.
    constexpr std::array<std::pair<const char*, const char*>, 9> kRecords{{
        {"runs", "SELECT json_array(run, started, identity) FROM runs"},
        {"calibrations", "SELECT json_array(id, created) FROM calibration_sets"},
        {"withdrawals", "SELECT json_array(set_id, time) FROM withdrawals"},
        {"logbook entries", "SELECT json_array(id, time) FROM log_entries"},
        {"comments", "SELECT json_array(run, time) FROM run_comments"},
        {"sign-offs", "SELECT json_array(run, signed_off_by) FROM procedures WHERE signed_off_by NOT NULL"},
        {"models", "SELECT json_array(id, created) FROM models"},
        {"regressions", "SELECT DISTINCT time FROM regressions"},
        {"readings", "SELECT DISTINCT substr(time, 1, 16) FROM readings"},
    }};
    for (const auto& [name, query] : kRecords) {
        std::set<std::string> own;
        database_.connection().forEachRow(query, {},
                                          [&](sql::Row& row) { own.insert(std::get<std::string>(row[0])); });
        newer.connection().forEachRow(query, {}, [&](sql::Row& row) { own.erase(std::get<std::string>(row[0])); });
        if (!own.empty()) {
            return name;
        }
    }
    return "";
}

std::string FileCatalogue::damage() {
    const std::string first =
        std::get<std::string>(database_.connection().query("PRAGMA integrity_check(1)").at(0).at(0));
    return first == "ok" ? "" : first;
}

}  // namespace beambench::db
