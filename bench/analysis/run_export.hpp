#pragma once

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct ExportRequest {
    std::string run;  ///< its number in the database, or its first file
    std::string out;
    db::Existing existing = db::Existing::Keep;
    std::string table;    ///< the table to write as CSV; empty for the whole run as HDF5
    bool single = false;  ///< read only the named file, and not the subruns after it
    std::string bankSet;  ///< the prefix of the set of g-2's banks to export; empty for the main or only set
};

/// If the settings ask for other calibrations than the run's own, its pulses are fitted again with those. The
/// report fails for a run that is cut short or damaged.
[[nodiscard]] Report exportRun(const ExportRequest& request, const Settings& settings,
                               const std::filesystem::path& database);

}  // namespace beambench::bench
