#pragma once

// Storing pulse templates in the database, as a set of calibration constants.

#include "bench/analysis/stored_run.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// Whether the file is a run that beambench wrote. Any other recording must be processed into a run first.
[[nodiscard]] bool isOwnRun(const std::filesystem::path& file, const Settings::Calo& calo);

struct LearnRequest {
    std::filesystem::path out;           ///< the folder for the HTML report
    std::optional<std::uint32_t> crate;  ///< only this crate, and not all of the run's
    Provenance provenance;
};

/// Learns a template for each channel that has enough pulses. Throws if none has, or if the run is damaged.
[[nodiscard]] Report storeLearntTemplates(const StoredRun& run, const LearnRequest& request,
                                          const Settings& settings, const std::filesystem::path& databaseFile);

struct TemplateImport {
    std::string file;                     ///< in the format of g-2's templates
    bool emulated = false;                ///< for emulated sensors, and not for real ones
    std::vector<std::uint32_t> channels;  ///< empty for all
    std::optional<std::uint32_t> crate;   ///< only this crate, and not all of the settings'
    Provenance provenance;
};

/// Stores the file's pulse shape as the template of each chosen channel. Throws InputError.
[[nodiscard]] Report importTemplate(const TemplateImport& request, const Settings& settings,
                                    const std::filesystem::path& databaseFile);

}  // namespace beambench::bench
