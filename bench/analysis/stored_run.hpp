#pragma once

// One of the bench's own runs, read back for analysis.

#include <filesystem>
#include <functional>

#include "bench/calibration/calibration.hpp"
#include "db/export/tables.hpp"
#include "engine/calo/plan.hpp"

namespace beambench::bench {

struct StoredRun {
    /// Throws InputError for another program's file.
    explicit StoredRun(const std::filesystem::path& firstFile);

    /// Of a run with several crates, only that one, with its own constants. Throws InputError if it has no such.
    [[nodiscard]] StoredRun ofCrate(std::uint32_t crate) const;

    /// What is missing from an analysis of the run.
    struct LeftOut {
        std::uint64_t damagedFills = 0;  ///< counted once for each crate
        std::string cut;                 ///< where the run's files end early or are damaged
    };
    /// Calls `visit` for each crate's undamaged fills until it returns false.
    LeftOut forEachFill(const std::function<bool(std::int64_t fill, const db::BankReader&)>& visit)
        const;  // NOLINT(modernize-use-nodiscard)

    std::filesystem::path path;
    db::RunHeader header;
    Settings settings;  ///< that it was taken with
    Detector detector;
    calo::Config config;  ///< without templates
    std::optional<std::uint32_t> onlyCrate;
};

/// Fits a run's stored islands again, and clusters the pulses.
class Refitter {
public:
    /// Of `settings`, it takes those of the pulses.
    Refitter(const StoredRun& run, const Settings& settings, const db::RunConstants& constants);

    /// Nothing for an event without islands, or if no channel has a template.
    std::optional<db::Reconstruction> operator()(const db::BankReader& banks);

private:
    calo::Plan plan_;
    calo::Clusterer clusterer_;
};

/// Whether the settings ask for other constants than a run's own.
[[nodiscard]] bool asksForRefit(const Settings& settings);

struct Reconstructor {
    db::RunHeader header;  ///< with the constants that it uses

    db::Reconstruct reconstruct;
};

/// The stored pulses and positrons, or new ones if the settings ask for them.
[[nodiscard]] Reconstructor reconstructorFor(const StoredRun& run, const Settings& settings,
                                             const std::filesystem::path& database);

}  // namespace beambench::bench
