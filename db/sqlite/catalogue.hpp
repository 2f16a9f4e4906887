#pragma once

#include "db/sqlite/database.hpp"

namespace beambench::db {

struct CatalogueEntry {
    std::int64_t run = 0;
    std::string started;
    std::optional<double> seconds;  ///< the run's length; missing while it runs, and after a crash
    std::string source;             ///< for a procedure, this includes its name
    bool emulated = false;
    std::optional<std::int64_t> written;
    std::optional<std::int64_t> lost;
    std::string outcome;  ///< the run's error, or a procedure's verdict
    std::string comments;
    std::string file;
    std::optional<std::int64_t> damaged;
    std::int64_t alarms = 0;
    std::string signedOffBy;
    std::string report;  ///< A procedure's report. This path and the run's file are empty if they cannot be found.
};

/// The runs and procedures that were taken, and people's comments on them.
class Catalogue {
public:
    static constexpr std::int64_t kMostListed = 1000;
    static constexpr std::size_t kLongestComment = 4000;

    explicit Catalogue(Database& database) : connection_(database.connection()) {}

    /// Lists the runs that have `wanted` in their number, date, source or comments, newest first.
    [[nodiscard]] std::vector<CatalogueEntry> list(const std::string& wanted);
    /// Adds a comment to a run. Throws InputError if the database has no such run.
    void comment(std::uint32_t run, const std::string& author, const std::string& text);

    /// Where the run's first file is now. Throws InputError if it cannot be found.
    [[nodiscard]] std::filesystem::path firstFileOf(std::uint32_t run);
    /// Where a procedure's report is now. Empty if it cannot be found.
    [[nodiscard]] std::filesystem::path reportOf(std::uint32_t run);
    /// Where a run's file is now. Empty if no file in the likely places carries the run's identity.
    [[nodiscard]] std::filesystem::path locateFile(std::int64_t run, const std::filesystem::path& stored);

    /// Throws InputError if the database has no such run.
    [[nodiscard]] CatalogueEntry entryOf(std::uint32_t run);
    /// The newest live run or procedure, if it has not ended.
    [[nodiscard]] std::optional<std::int64_t> runInProgress();
    /// The settings that the run was taken with.
    [[nodiscard]] SettingList settingsOf(std::uint32_t run);
    /// The numbers of the calibration sets that the run used.
    [[nodiscard]] std::vector<std::int64_t> setsOf(std::uint32_t run);

private:
    [[nodiscard]] std::vector<CatalogueEntry> select(const std::string& wanted, std::optional<std::int64_t> run);

    sql::Connection& connection_;
};

/// `run` is a file's name or, if there is no such file, a run's number. For a number, the database gives the run's
/// first file.
[[nodiscard]] std::filesystem::path findRunFile(const std::string& run, const std::filesystem::path& database);

}  // namespace beambench::db
