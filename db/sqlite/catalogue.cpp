#include "db/sqlite/catalogue.hpp"

#include <fmt/core.h>

#include "beambench/errors.hpp"
#include "db/utc.hpp"

namespace beambench::db {

std::vector<CatalogueEntry> Catalogue::list(const std::string& wanted) {
    using std::get;
    std::vector<CatalogueEntry> entries;
    for (const sql::Row& row :
         connection_.query("SELECT run, started, round((julianday(ended) - julianday(started)) * 86400, 1), "
                           "source || coalesce(' ' || name, '') AS kind, emulated, "
                           "iif(name IS NULL, fills_written, NULL), iif(name IS NULL, fills_lost, NULL), "
                           "coalesce(error, verdict, iif(ended IS NULL, 'not ended', 'done')), "
                           "coalesce((SELECT group_concat(author || ': ' || comment, '; ') FROM run_comments c "
                           "WHERE c.run = runs.run), '') AS said, "
                           "coalesce((SELECT path FROM run_files f WHERE f.run = runs.run AND subrun = 0), '') "
                           "FROM runs LEFT JOIN procedures USING (run) "
                           "WHERE instr(lower(run || ' ' || started || ' ' || kind || ' ' || said), lower(?)) > 0 "
                           "ORDER BY run DESC LIMIT ?",
                           {wanted, kMostListed})) {
        entries.push_back({get<std::int64_t>(row[0]), get<std::string>(row[1]), sql::nullable<double>(row[2]),
                           get<std::string>(row[3]), get<std::int64_t>(row[4]) != 0,
                           sql::nullable<std::int64_t>(row[5]), sql::nullable<std::int64_t>(row[6]),
                           get<std::string>(row[7]), get<std::string>(row[8]), get<std::string>(row[9])});
    }
    return entries;
}

void Catalogue::comment(std::uint32_t run, const std::string& author, const std::string& text) {
    if (text.empty() || text.size() > kLongestComment) {
        throw InputError(fmt::format("a comment must have from 1 to {} bytes", kLongestComment));
    }
    if (connection_.queryInteger("SELECT count(*) FROM runs WHERE run = ?", {sql::integer(run)}) == 0) {
        throw InputError(fmt::format("{}: has no run {}", connection_.path().string(), run));
    }
    connection_.query("INSERT INTO run_comments (run, time, author, comment) VALUES (?, ?, ?, ?)",
                      {sql::integer(run), utcNow(), author, text});
}

}  // namespace beambench::db
