#pragma once

// A workload is one folder that registers one record. The command line, the scenario runner, `doctor` and the
// window know workloads only from the list of those records.

#include <list>

#include "bench/report/finding.hpp"
#include "bench/workloads/registry/job.hpp"
#include "bench/workloads/registry/live_engine.hpp"
#include "bench/workloads/registry/speed.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct DoctorCheck {
    std::string subject;  ///< the key in doctor's report
    /// An exception counts as a problem, with its message as what was found.
    std::function<Finding(const Settings&)> run;
};

/// How the window runs a workload on a user's own files.
struct FileJob {
    std::vector<std::string> inputs;  ///< this and the next two are as in WorkloadInfo
    std::vector<std::string> endings;
    std::string outputEnding;
    /// It gets at least one file for each of `inputs`.
    std::function<Report(std::span<const std::filesystem::path> files, const std::filesystem::path& out,
                         db::Existing, const Settings&, Backend)>
        compute;
};

struct Workload {
    std::string name;               ///< as in `beambench speed NAME`
    std::string summary;            ///< what it computes, in a few words
    std::string item;               ///< the noun for what it counts, such as "event"
    std::vector<Backend> backends;  ///< those that the window offers
    ChooseBackend chooseBackend;    ///< if empty, onlyBackends(backends) is used
    SpeedTest speed;
    BeginLive beginLive;  ///< empty if it has no live engine
    std::vector<JobKind> jobs;
    std::vector<DoctorCheck> checks;
    FileJob files;  ///< empty if it reads no files
};

/// Call it once for each workload, in the initializer of a global constant. Throws std::logic_error for a record
/// without backends or a speed measurement, or if its name or that of one of its jobs is taken.
bool registerWorkload(Workload workload);

/// In the order of their names.
[[nodiscard]] const std::list<Workload>& allWorkloads();
/// Throws InputError, which gives the nearest name.
[[nodiscard]] const Workload& workloadNamed(std::string_view name);
/// The jobs of all workloads.
[[nodiscard]] std::vector<JobKind> allJobKinds();

/// Chooses the backend, and runs the workload's speed measurement on it.
[[nodiscard]] Report measureSpeed(const Workload& workload, SpeedRequest request);

}  // namespace beambench::bench
