#include "db/sqlite/logbook.hpp"

#include <fmt/format.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "beambench/errors.hpp"
#include "db/utc.hpp"

namespace beambench::db {
namespace {

/// `rank` orders the entries of one millisecond.
constexpr const char* kEntries = R"sql(
WITH everything (time, rank, kind, author, run, text, number) AS (
    SELECT started, 0, 'start', '', run,
        coalesce('procedure ' || name || ' started at ', 'run started, from ' || source || ' ') || origin, NULL
        FROM runs LEFT JOIN procedures USING (run)
    UNION ALL SELECT time, 1, kind, author, run, text, id FROM log_entries
    UNION ALL SELECT time, 1, 'note', author, run, comment, NULL FROM run_comments
    UNION ALL SELECT time, 1, 'alarm', '', run, name || ': ' || message, NULL FROM alarms
    UNION ALL SELECT created, 1, 'calibration', author, run,
        'set ' || id || ' of ' || kind || ' stored' || iif(comment = '', '', ': ' || comment), NULL
        FROM calibration_sets
    UNION ALL SELECT time, 2, 'calibration', author, NULL,
        'set ' || set_id || iif(withdrawn, ' withdrawn: ', ' restored: ') || reason, NULL FROM withdrawals
    UNION ALL SELECT ended, 3, 'stop', '', run,
        iif(name IS NULL,
            printf('run ended with %d fills written, %d lost and %d damaged',
                fills_written, fills_lost, fills_damaged),
            'procedure ' || name || ' ended: ' || coalesce(verdict, 'no verdict')) || coalesce('; ' || error, ''),
        NULL FROM runs LEFT JOIN procedures USING (run) WHERE ended NOT NULL)
SELECT time, kind, author, run, text, number, (SELECT count(*) FROM log_pictures WHERE entry = number),
    coalesce((SELECT group_concat(name, ' ') FROM log_pictures WHERE entry = number), '')
FROM everything WHERE ?1 IN ('', kind) AND (?2 IS NULL OR run = ?2) AND time >= ?3 AND (?4 = '' OR time < ?4)
ORDER BY time, rank, number)sql";

icu::UnicodeString withoutCase(const std::string& text) {
    return icu::UnicodeString::fromUTF8(text).foldCase();
}

}  // namespace

void Logbook::requireText(std::string_view what, const std::string& text) {
    if (text.find_first_not_of(" \t\r\n") == std::string::npos || text.size() > kLongestText) {
        throw InputError(fmt::format("{} must have some text, and at most {} bytes", what, kLongestText));
    }
}

std::int64_t Logbook::add(const LogEntry& entry, std::span<const Picture> pictures) {
    requireText("an entry", entry.text);
    if (pictures.size() > kMostPictures) {
        throw InputError(fmt::format("an entry may have {} pictures, and not {}", kMostPictures, pictures.size()));
    }
    std::int64_t number = 0;
    connection_.transact([&] {
        number = connection_.queryInteger(
            "INSERT INTO log_entries (time, kind, author, run, text) VALUES (?, ?, ?, ?, ?) RETURNING id",
            {utcNow(), entry.kind, entry.author, sql::orNull(entry.run), entry.text});
        for (const Picture& picture : pictures) {
            connection_.query("INSERT INTO log_pictures (entry, name, media_type, content) VALUES (?, ?, ?, ?)",
                              {number, picture.name, picture.mediaType, sql::Blob{picture.content}});
        }
    });
    return number;
}

void Logbook::addChangedSettings(std::uint32_t run, const std::string& author) {
    const std::vector<sql::Row> last = connection_.query(
        "SELECT run, settings FROM runs WHERE run <= ? AND source != 'replay' AND run NOT IN "
        "(SELECT run FROM procedures) ORDER BY run DESC LIMIT 2",
        {sql::integer(run)});
    if (last.size() < 2 || last[0][0] != sql::integer(run)) {
        return;
    }
    std::vector<std::string> lines;
    for (const auto& [key, before, after] : changesBetween(parseSettings(std::get<std::string>(last[1][1])),
                                                           parseSettings(std::get<std::string>(last[0][1])))) {
        // A new section, such as a channel's, also brings all of its settings that nobody has given.
        const std::string only = before && after ? "" : before.value_or("") + after.value_or("");
        const bool isUngiven = only == "-1" || only == "[]" || only == R"("")" || only == R"("usual")";
        // The emulator draws a new seed for every run.
        if (key != "beam.seed" && !isUngiven) {
            lines.push_back(
                fmt::format("{} from {} to {}", key, before.value_or("nothing"), after.value_or("nothing")));
        }
    }
    if (!lines.empty()) {
        const std::string text =
            fmt::format("changed since run {}: {}", std::get<std::int64_t>(last[1][0]), fmt::join(lines, "; "));
        add({.kind = "settings", .author = author, .run = run, .text = text.substr(0, kLongestText)});
    }
}

void Logbook::forEach(const LogQuery& query, const std::function<void(const LogEntry&)>& visit) {
    std::vector<icu::UnicodeString> words;
    std::istringstream typed(query.words);
    std::transform(std::istream_iterator<std::string>(typed), {}, std::back_inserter(words), withoutCase);
    connection_.forEachRow(
        kEntries, {query.kind, sql::orNull(query.run), query.since, query.until}, [&](const sql::Row& row) {
            const auto text = [&](std::size_t column) { return std::get<std::string>(row[column]); };
            const icu::UnicodeString searched = withoutCase(fmt::format("{} {} {}", text(2), text(4), text(7)));
            if (std::ranges::all_of(words,
                                    [&](const icu::UnicodeString& word) { return searched.indexOf(word) >= 0; })) {
                visit({text(0), text(1), text(2), sql::nullable<std::int64_t>(row[3]), text(4),
                       sql::nullable<std::int64_t>(row[5]), std::get<std::int64_t>(row[6])});
            }
        });
}

std::vector<Picture> Logbook::picturesOf(const LogEntry& entry) {
    std::vector<Picture> pictures;
    connection_.forEachRow("SELECT name, media_type, content FROM log_pictures WHERE entry = ? ORDER BY rowid",
                           {sql::orNull(entry.number)}, [&](const sql::Row& row) {
                               pictures.push_back({std::get<std::string>(row[0]), std::get<std::string>(row[1]),
                                                   std::get<sql::Blob>(row[2]).bytes});
                           });
    return pictures;
}

}  // namespace beambench::db
