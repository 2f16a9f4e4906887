#pragma once

// One of the bench's own runs, read back for analysis.

#include <filesystem>
#include <functional>
#include <map>

#include "bench/calibration/calibration.hpp"
#include "db/export/tables.hpp"
#include "engine/calo/plan.hpp"
#include "engine/calo/pulses/sag_meter.hpp"

namespace beambench::bench {

struct StoredRun {
    /// Throws InputError for another program's file.
    explicit StoredRun(const std::filesystem::path& firstFile);

    /// The same run, narrowed to one crate and its constants. Throws InputError if the run does not have that
    /// crate, or has no waveforms of it.
    [[nodiscard]] StoredRun ofCrate(std::uint32_t crate) const;

    /// What is missing from an analysis of the run.
    struct LeftOut {
        std::uint64_t damagedFills = 0;  ///< a fill is counted once for each crate in which it is damaged
        std::string cut;                 ///< where the run's files end early or are damaged
    };
    /// Calls `visit` for each crate's undamaged fills until it returns false. A tracker's crate is left out.
    LeftOut forEachFill(const std::function<bool(std::int64_t fill, const db::BankReader&)>& visit)
        const;  // NOLINT(modernize-use-nodiscard)

    std::filesystem::path path;
    db::RunHeader header;
    Settings settings;  ///< the settings that the run was taken with
    Detector detector;
    calo::Config config;  ///< the engine's configuration, without pulse templates
    std::optional<std::uint32_t> onlyCrate;
};

/// Fits a run's stored islands again, and clusters the pulses.
class Refitter {
public:
    /// All settings but `pulses` are the run's own.
    Refitter(const StoredRun& run, const Settings::Pulses& pulses, const db::RunConstants& constants);

    /// Returns nothing for an event without islands, or if no channel has a template.
    std::optional<db::Reconstruction> operator()(const db::BankReader& banks);

private:
    calo::Plan plan_;
    calo::Clusterer clusterer_;
};

/// Whether the settings ask for other constants than a run's own.
[[nodiscard]] bool asksForRefit(const Settings::Calib& calib, const Settings::Pulses& pulses);

/// Whether the run was taken with laser shots within its fills.
[[nodiscard]] bool hasInFillLaser(const db::RunHeader& header);

struct Reconstructor {
    db::RunHeader header;  ///< the run's header, with the constants that `reconstruct` uses

    db::Reconstruct reconstruct;
    /// What the laser's shots within fills show, by crate. It is empty unless a correction was tried.
    std::map<unsigned, calo::MeasuredSag> sags;
    std::vector<std::string> warnings;  ///< a sentence for each crate whose sag could not be measured
};

/// Gives each fill's stored pulses and positrons, or fits them again if the settings ask for other constants.
/// If the laser fired within fills, it reads the whole run to measure the gains' sag, and corrects the positrons.
[[nodiscard]] Reconstructor reconstructorFor(const StoredRun& run, const Settings& settings,
                                             const std::filesystem::path& database);

}  // namespace beambench::bench
