#pragma once

#include <functional>
#include <set>

#include "bench/calibration/calibration.hpp"
#include "bench/procedures/procedure.hpp"

namespace beambench::bench {

class Run;
struct RunStatus;

/// Shows the run of a scan's point to the bench's clients. It is called often, and once more when the run has
/// ended.
using ShowRun = std::function<void(Run& run, const RunStatus& status, bool hasEnded)>;

struct ProcedureRequest {
    Settings settings;  ///< they must have their seed, as withSeed() gives it
    Procedure procedure;
    std::filesystem::path database;
    std::filesystem::path out;         ///< the folder for the report
    std::set<std::uint32_t> channels;  ///< the channels to test, in each crate
    std::set<std::uint32_t> skipped;   ///< the channels to report as not tested
    bool resume = false;
    bool askOnEmulator = false;  ///< show the prompts even in an emulated lab, whose cables move by themselves
    Provenance provenance;
    std::optional<std::uint32_t> crate;  ///< test only this crate, and not all that the settings name
    Backend backend = Backend::Auto;     ///< for the runs of a scan
    ShowRun showRun;                     ///< empty if nobody watches
};

}  // namespace beambench::bench
