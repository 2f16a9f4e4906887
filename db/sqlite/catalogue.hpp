#pragma once

#include "db/sqlite/database.hpp"

namespace beambench::db {

struct CatalogueEntry {
    std::int64_t run = 0;
    std::string started;
    std::optional<double> seconds;  ///< nothing while it runs, and after a crash
    std::string source;             ///< for a procedure, with its name
    bool emulated = false;
    std::optional<std::int64_t> written;
    std::optional<std::int64_t> lost;
    std::string outcome;  ///< its error, or a procedure's verdict
    std::string comments;
    std::string file;
    std::optional<std::int64_t> damaged;
    std::int64_t alarms = 0;
    std::string signedOffBy;
    std::string report;  ///< of a procedure. This and the file are empty if they cannot be found
};

/// The runs and procedures that were taken, and what people say of them.
class Catalogue {
public:
    static constexpr std::int64_t kMostListed = 1000;
    static constexpr std::size_t kLongestComment = 4000;

    explicit Catalogue(Database& database) : connection_(database.connection()) {}

    /// The newest first, of those with `wanted` in their number, date, source or comments.
    [[nodiscard]] std::vector<CatalogueEntry> list(const std::string& wanted);
    /// Throws InputError for a run that it does not know.
    void comment(std::uint32_t run, const std::string& author, const std::string& text);

    /// Where the run's first file is now. Throws InputError if it cannot be found.
    [[nodiscard]] std::filesystem::path firstFileOf(std::uint32_t run);
    /// Where a procedure's report is now. Empty if it cannot be found.
    [[nodiscard]] std::filesystem::path reportOf(std::uint32_t run);

private:
    /// Empty if no file there carries the run's identity.
    [[nodiscard]] std::filesystem::path locateFirstFile(std::int64_t run, const std::filesystem::path& stored);
    sql::Connection& connection_;
};

/// A file's name or, if there is no such file, a run's number, which the database turns into its first file.
[[nodiscard]] std::filesystem::path findRunFile(const std::string& run, const std::filesystem::path& database);

}  // namespace beambench::db
