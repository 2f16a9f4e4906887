#pragma once

// A workload is one folder that registers one record. The command line, the scenario runner, `doctor` and the
// window know workloads only from the list of those records.

#include <list>

#include "bench/report/finding.hpp"
#include "bench/workloads/registry/job.hpp"
#include "bench/workloads/registry/live_engine.hpp"
#include "bench/workloads/registry/speed.hpp"

namespace beambench::bench {

struct DoctorCheck {
    std::string subject;  ///< the key in doctor's report
    /// An exception counts as a problem, with its message as what was found.
    std::function<Finding(const Settings&)> run;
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
