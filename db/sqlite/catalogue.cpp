#include "db/sqlite/catalogue.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>

#include "beambench/errors.hpp"
#include "db/midas/run_files.hpp"
#include "db/utc.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::db {
namespace {

namespace fs = std::filesystem;

/// Returns the first likely place of a file that `isRight` accepts. The database's folder may have been moved or
/// copied together with the file, so the places around the database are tried before the stored path. A
/// relative path, as a copy of a bench has, is looked for only beside the database.
fs::path locate(const fs::path& stored, const fs::path& database,
                const std::function<bool(const fs::path&)>& isRight) {
    const auto holds = [&](const fs::path& place) {
        std::error_code absent;
        return fs::is_regular_file(place, absent) && isRight(place);
    };
    const fs::path folder = database.lexically_normal().parent_path();
    if (stored.is_relative()) {
        return holds(folder / stored) ? folder / stored : fs::path();
    }
    for (const fs::path& base : {folder, folder.parent_path(), folder.parent_path().parent_path()}) {
        fs::path tail = stored.filename();
        for (fs::path head = stored.parent_path(); head.has_relative_path(); head = head.parent_path()) {
            if (holds(base / tail)) {
                return base / tail;
            }
            tail = head.filename() / tail;
        }
    }
    return holds(stored) ? stored : fs::path();
}

}  // namespace

fs::path Catalogue::locateFile(std::int64_t run, const fs::path& stored) {
    return locate(stored, connection_.path(), [&](const fs::path& file) {
        try {
            // An older run has no identity, and is recognized by the millisecond of its start.
            const std::optional<RunHeader> header = RunReader(file, false).header();
            return header && header->run == run &&
                   connection_.queryInteger(
                       "SELECT count(*) FROM runs WHERE run = ? AND coalesce(identity, '') = ? AND started = "
                       "strftime('%Y-%m-%dT%H:%M:%fZ', ? / 1e9, 'unixepoch')",
                       {run, header->identity, header->startedUnixNs}) != 0;
        } catch (const InputError&) {
            return false;
        }
    });
}

fs::path Catalogue::firstFileOf(std::uint32_t run) {
    const auto rows =
        connection_.query("SELECT path FROM run_files WHERE run = ? AND subrun = 0", {sql::integer(run)});
    if (rows.empty()) {
        throw InputError(fmt::format("{}: has no file for run {}", connection_.path().string(), run));
    }
    const fs::path stored = std::get<std::string>(rows[0][0]);
    fs::path found = locateFile(run, stored);
    if (found.empty() &&
        connection_.queryInteger("SELECT left_behind FROM runs WHERE run = ?", {sql::integer(run)}) != 0) {
        throw InputError(fmt::format("{}: is a copy that was made without the files of run {}",
                                     connection_.path().string(), run));
    }
    if (std::error_code absent; found.empty()) {
        throw InputError(fmt::format(
            "run {} was written to {}, which {}: give the name of its file in place of the number", run,
            stored.string(),
            fs::exists(connection_.path().parent_path() / stored, absent) ? "now holds another run, or is damaged"
                                                                          : "is not there any more"));
    }
    return found;
}

fs::path Catalogue::reportOf(std::uint32_t run) {
    const auto rows = connection_.query(
        "SELECT report, identity FROM procedures JOIN runs USING (run) WHERE run = ? AND report NOT NULL AND "
        "identity NOT NULL",
        {sql::integer(run)});
    if (rows.empty()) {
        return {};
    }
    return locate(std::get<std::string>(rows[0][0]), connection_.path(), [&](const fs::path& file) {
        constexpr std::size_t kHeadBytes = 1 << 16;
        std::string head(kHeadBytes, '\0');
        std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head));
        return head.find(std::get<std::string>(rows[0][1])) != std::string::npos;
    });
}

fs::path findRunFile(const std::string& run, const fs::path& database) {
    const auto number = wire::parseNumber<std::uint32_t>(run);
    if (!number || fs::is_regular_file(run)) {
        return run;
    }
    Database opened(database);
    return Catalogue(opened).firstFileOf(*number);
}

std::vector<CatalogueEntry> Catalogue::list(const std::string& wanted) {
    return select(wanted, std::nullopt);
}

CatalogueEntry Catalogue::entryOf(std::uint32_t run) {
    const std::vector<CatalogueEntry> entries = select("", run);
    if (entries.empty()) {
        throw InputError(fmt::format("{}: has no run {}", connection_.path().string(), run));
    }
    return entries.front();
}

std::optional<std::int64_t> Catalogue::runInProgress() {
    const std::vector<sql::Row> newest = connection_.query(
        "SELECT iif(ended IS NULL, run, NULL) FROM runs WHERE source != 'replay' ORDER BY run DESC LIMIT 1");
    return newest.empty() ? std::nullopt : sql::nullable<std::int64_t>(newest[0][0]);
}

SettingList Catalogue::settingsOf(std::uint32_t run) {
    const std::vector<sql::Row> rows =
        connection_.query("SELECT settings FROM runs WHERE run = ?", {sql::integer(run)});
    return rows.empty() ? SettingList() : parseSettings(std::get<std::string>(rows[0][0]));
}

std::vector<std::int64_t> Catalogue::setsOf(std::uint32_t run) {
    std::vector<std::int64_t> sets;
    connection_.forEachRow("SELECT set_id FROM run_calibrations WHERE run = ? ORDER BY set_id",
                           {sql::integer(run)},
                           [&](const sql::Row& row) { sets.push_back(std::get<std::int64_t>(row[0])); });
    return sets;
}

std::vector<CatalogueEntry> Catalogue::select(const std::string& wanted, std::optional<std::int64_t> run) {
    using std::get;
    std::vector<CatalogueEntry> entries;
    for (const sql::Row& row : connection_.query(
             "SELECT run, started, round((julianday(ended) - julianday(started)) * 86400, 1), "
             "source || coalesce(' ' || name, '') AS kind, emulated, "
             "iif(name IS NULL, fills_written, NULL), iif(name IS NULL, fills_lost, NULL), "
             "coalesce(error, verdict, CASE WHEN ended IS NULL THEN 'not ended' WHEN fills_lost > 0 THEN 'lost "
             "data' "
             "WHEN fills_damaged > 0 THEN 'damaged data' ELSE 'done' END), "
             "coalesce((SELECT group_concat(author || ': ' || comment, '; ') FROM run_comments c "
             "WHERE c.run = runs.run), '') AS said, "
             "coalesce((SELECT path FROM run_files f WHERE f.run = runs.run AND subrun = 0), ''), "
             "iif(name IS NULL, fills_damaged, NULL), (SELECT count(*) FROM alarms a WHERE a.run = runs.run), "
             "coalesce(signed_off_by, '') "
             "FROM runs LEFT JOIN procedures USING (run) "
             "WHERE instr(lower(run || ' ' || started || ' ' || kind || ' ' || said), lower(?)) > 0 "
             "AND run = coalesce(?, run) ORDER BY run DESC LIMIT ?",
             {wanted, sql::orNull(run), kMostListed})) {
        entries.push_back({get<std::int64_t>(row[0]), get<std::string>(row[1]), sql::nullable<double>(row[2]),
                           get<std::string>(row[3]), get<std::int64_t>(row[4]) != 0,
                           sql::nullable<std::int64_t>(row[5]), sql::nullable<std::int64_t>(row[6]),
                           get<std::string>(row[7]), get<std::string>(row[8]), get<std::string>(row[9]),
                           sql::nullable<std::int64_t>(row[10]), get<std::int64_t>(row[11]),
                           get<std::string>(row[12])});
        CatalogueEntry& entry = entries.back();
        if (entry.file.empty()) {
            entry.report = reportOf(static_cast<std::uint32_t>(entry.run));
        } else {
            entry.file = locateFile(entry.run, entry.file);
        }
    }
    return entries;
}

void Catalogue::comment(std::uint32_t run, const std::string& author, const std::string& text) {
    if (text.empty() || text.size() > kLongestComment) {
        throw InputError(fmt::format("a comment must have from 1 to {} bytes", kLongestComment));
    }
    std::ignore = entryOf(run);
    connection_.query("INSERT INTO run_comments (run, time, author, comment) VALUES (?, ?, ?, ?)",
                      {sql::integer(run), utcNow(), author, text});
}

}  // namespace beambench::db
