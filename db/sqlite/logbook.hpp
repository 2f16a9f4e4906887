#pragma once

#include <array>
#include <span>

#include "db/report/page.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::db {

inline constexpr std::array kLogKinds{"note", "start", "stop",        "alarm", "settings",
                                      "bias", "stage", "calibration", "scan"};

struct LogEntry {
    std::string time;
    std::string kind;    ///< one of kLogKinds
    std::string author;  ///< empty if the bench wrote it
    std::optional<std::int64_t> run;
    std::string text;
    // These two are filled in when it is read. An entry that stands for a record of another table has no number.
    std::optional<std::int64_t> number;
    std::int64_t pictures = 0;
};

/// Which entries are wanted. A member that is empty lets all through.
struct LogQuery {
    std::string words;  ///< the text, the author or a picture's name has each of them, in any letter case
    std::string kind;
    std::optional<std::int64_t> run;
    std::string since;
    std::string until;
};

/// What happened at the bench. It has entries of its own, and shows runs, alarms, comments and calibrations among
/// them, so it also covers the time before a database had a logbook.
class Logbook {
public:
    static constexpr std::size_t kLongestText = 100'000;
    static constexpr std::size_t kMostPictures = 20;

    explicit Logbook(Database& database) : connection_(database.connection()) {}

    /// Throws InputError for a text that is blank or too long. `what` names it, as "an entry".
    static void requireText(std::string_view what, const std::string& text);

    /// Stores an entry with the present time, and returns its number. Throws InputError.
    std::int64_t add(const LogEntry& entry, std::span<const Picture> pictures = {});
    /// Notes how the settings of a live run differ from those of the live run before it.
    void addChangedSettings(std::uint32_t run, const std::string& author);

    /// Visits the entries from the oldest on.
    void forEach(const LogQuery& query, const std::function<void(const LogEntry&)>& visit);
    [[nodiscard]] std::vector<Picture> picturesOf(const LogEntry& entry);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
