#pragma once

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "db/export/tables.hpp"

namespace beambench::bench {

struct ExportRequest {
    std::string run;  ///< its number in the database, or its first file
    std::string out;
    db::Existing existing = db::Existing::Keep;
    std::string table;    ///< the only table to write; empty for the whole run
    bool single = false;  ///< read only the named file, and not the subruns after it
    std::string bankSet;  ///< the prefix of the set of g-2's banks to export; empty for the main or only set
};

/// A run, ready for its tables to be read. If the settings ask for other calibrations than the run's own, its
/// pulses are fitted again with those.
struct RunToExport {
    /// The request's `out` plays no part. Throws InputError.
    RunToExport(const ExportRequest& request, const Settings& settings, const std::filesystem::path& database);

    db::RunReader reader;
    db::Rework rework;
    std::optional<db::RunHeader> refitted;  ///< the header with the constants of a new fit
};

/// The report fails for a run that is cut short or damaged. `meanwhile` is called often while a ROOT file is
/// written, and may throw.
[[nodiscard]] Report exportRun(
    const ExportRequest& request, const Settings& settings, const std::filesystem::path& database,
    const std::function<void()>& meanwhile = [] {});

}  // namespace beambench::bench
