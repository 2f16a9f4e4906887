#include "bench/workloads/registry/workload.hpp"

#include <algorithm>
#include <stdexcept>

#include "beambench/names.hpp"

namespace beambench::bench {
namespace {

std::list<Workload>& registeredWorkloads() {
    static std::list<Workload> workloads;
    return workloads;
}

}  // namespace

bool registerWorkload(Workload workload) {
    std::list<Workload>& all = registeredWorkloads();
    if (workload.backends.empty() || !workload.speed.measure) {
        throw std::logic_error("the workload " + workload.name + " needs a backend and a speed measurement");
    }
    if (std::ranges::count(all, workload.name, &Workload::name) != 0) {
        throw std::logic_error("two workloads have the name " + workload.name);
    }
    if (!workload.chooseBackend) {
        workload.chooseBackend = onlyBackends(workload.backends);
    }
    const std::vector<JobKind> taken = allJobKinds();
    for (JobKind& job : workload.jobs) {
        if (std::ranges::count(taken, job.name, &JobKind::name) != 0) {
            throw std::logic_error("two workloads have a job with the name " + job.name);
        }
        if (!job.chooseBackend) {
            job.chooseBackend = workload.chooseBackend;
        }
    }
    const auto place = std::ranges::upper_bound(all, workload.name, {}, &Workload::name);
    all.insert(place, std::move(workload));
    return true;
}

const std::list<Workload>& allWorkloads() {
    return registeredWorkloads();
}

const Workload& workloadNamed(std::string_view name) {
    return *findNamed("workload", name, allWorkloads(), &Workload::name);
}

std::vector<JobKind> allJobKinds() {
    std::vector<JobKind> kinds;
    for (const Workload& workload : allWorkloads()) {
        kinds.insert(kinds.end(), workload.jobs.begin(), workload.jobs.end());
    }
    return kinds;
}

Report measureSpeed(const Workload& workload, SpeedRequest request) {
    request.backend = workload.chooseBackend(request.backend);
    return workload.speed.measure(request);
}

}  // namespace beambench::bench
