#pragma once

#include "db/sqlite/database.hpp"

namespace beambench::db {

/// A run's file or a procedure's report, as the database knows it.
struct CataloguedFile {
    std::int64_t run = 0;
    std::optional<std::int64_t> subrun;  ///< missing for a report
    std::filesystem::path stored;        ///< where it was written
    std::optional<Checksum> checksum;
    /// Where it is now, even if it is damaged. Empty if it cannot be found.
    std::filesystem::path found;
};

/// The files that belong to a bench's runs and procedures.
class FileCatalogue {
public:
    explicit FileCatalogue(Database& database) : database_(database) {}

    /// The numbers of the runs and procedures, except those whose files a copy was made without.
    [[nodiscard]] std::vector<std::uint32_t> runs();
    /// False while the run is being taken, and after a crash.
    [[nodiscard]] bool hasEnded(std::uint32_t run);
    /// Includes the later subruns of a run that has not ended, which the database does not list yet.
    [[nodiscard]] std::vector<CataloguedFile> filesOf(std::uint32_t run);

    // These two prepare a database that is a copy.

    /// Marks every run as copied without its files, and forgets the supplies that the bench has left on.
    void becomeCopy();
    /// Notes that the copy has this file, at the place `stored`, which is relative to the database's folder.
    void keep(const CataloguedFile& file);

    /// Names what this database records and `newer` does not, such as "calibrations". Empty if there is nothing.
    [[nodiscard]] std::string recordsMissingFrom(Database& newer);
    /// What SQLite finds wrong with the database's own structure. Empty if it is sound.
    [[nodiscard]] std::string damage();

private:
    Database& database_;
};

}  // namespace beambench::db
