#include "bench/records/log_reports.hpp"

#include <fmt/core.h>

#include <deque>

#include "bench/calibration/calibration.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::bench {
namespace {

void spellTimes(db::LogQuery& query) {
    for (std::string* time : {&query.since, &query.until}) {
        *time = time->empty() ? "" : utcTimeOf(*time);
    }
}

std::string aboutOf(const db::LogEntry& entry) {
    return fmt::format("{} UTC, {}{}{}", entry.time.substr(entry.time.find('T') + 1, 8), entry.kind,
                       entry.author.empty() ? "" : " by " + entry.author,
                       entry.run ? fmt::format(", run {}", *entry.run) : "");
}

}  // namespace

Report addNote(const Note& note, db::Database& database) {
    std::vector<db::Picture> pictures = note.drawn;
    std::ranges::transform(note.pictures, std::back_inserter(pictures), db::readPicture);
    db::Catalogue catalogue(database);
    const db::LogEntry entry{.kind = "note",
                             .author = note.author.empty() ? loginName() : note.author,
                             .run = note.run ? catalogue.entryOf(*note.run).run : catalogue.runInProgress(),
                             .text = note.text};
    const std::int64_t number = db::Logbook(database).add(entry, pictures);
    return Report()
        .add("entry", number)
        .add("author", entry.author)
        .add("run", entry.run)
        .add("pictures", pictures.size());
}

std::pair<Table, std::uint64_t> newestOfLog(db::LogQuery query, std::size_t most, db::Database& database) {
    spellTimes(query);
    std::deque<db::LogEntry> newest;
    std::uint64_t found = 0;
    db::Logbook(database).forEach(query, [&](const db::LogEntry& entry) {
        newest.push_back(entry);
        if (++found > most) {
            newest.pop_front();
        }
    });
    Table table{{"time", "kind", "run", "author", "pictures", "entry", "text"}};
    for (const db::LogEntry& own : newest) {
        table.rows.push_back(
            {own.time, own.kind, cellOf(own.run), own.author, own.pictures, cellOf(own.number), own.text});
    }
    return {table, found};
}

Report listLog(db::LogQuery query, std::size_t most, db::Database& database) {
    const auto [table, found] = newestOfLog(std::move(query), most, database);
    return Report().add("found", found).addTable("entries", table);
}

Report exportLog(db::LogQuery query, const std::filesystem::path& out, db::Existing existing,
                 db::Database& database) {
    db::requireReplaceable(out, existing);
    spellTimes(query);
    db::Logbook logbook(database);
    db::Page page("Logbook");
    std::string day;
    std::uint64_t entries = 0;
    logbook.forEach(query, [&](const db::LogEntry& entry) {
        if (const std::string own = entry.time.substr(0, entry.time.find('T')); own != day) {
            page.addHeading(day = own);
        }
        page.addEntry(aboutOf(entry), entry.text);
        for (const db::Picture& picture : logbook.picturesOf(entry)) {
            page.addPicture(picture);
        }
        ++entries;
    });
    if (entries == 0) {
        page.addText("No entry was found.");
    }
    page.write(out, existing);
    return Report().add("file", out.string()).add("entries", entries);
}

}  // namespace beambench::bench
