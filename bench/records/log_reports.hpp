#pragma once

// What a user can ask of the logbook.

#include "bench/report/report.hpp"
#include "db/sqlite/logbook.hpp"

namespace beambench::bench {

struct Note {
    std::string text;
    std::string author;                 ///< empty for the user's login
    std::optional<std::uint32_t> run;   ///< by default the newest run, if that has not ended
    std::vector<std::string> pictures;  ///< their files
    std::vector<db::Picture> drawn;     ///< further pictures, which have no files
};

// Each throws InputError. The times of a query may be written as users type them.

[[nodiscard]] Report addNote(const Note& note, db::Database& database);
/// The newest `most` entries that the query finds, from the oldest of them on, and the number of all that it
/// finds.
[[nodiscard]] std::pair<Table, std::uint64_t> newestOfLog(db::LogQuery query, std::size_t most,
                                                          db::Database& database);
[[nodiscard]] Report listLog(db::LogQuery query, std::size_t most, db::Database& database);
/// Writes all entries that the query finds as one page, with their pictures.
[[nodiscard]] Report exportLog(db::LogQuery query, const std::filesystem::path& out, db::Existing existing,
                               db::Database& database);

}  // namespace beambench::bench
