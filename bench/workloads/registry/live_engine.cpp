#include "bench/workloads/registry/live_engine.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include "beambench/errors.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/timing.hpp"
#include "bench/workloads/registry/workload.hpp"

namespace beambench::bench {
namespace {

Turn begin(const StartEngine& request, EngineStatus& status) {
    const Workload& workload = workloadNamed(request.workload);
    if (!workload.beginLive) {
        throw InputError("the workload " + workload.name + " has no live engine");
    }
    const Settings settings = withSeed(loadSettings(request.settingsFile, request.assignments));
    return workload.beginLive(settings, workload.chooseBackend(request.backend), status);
}

}  // namespace

LiveEngine::LiveEngine(const StartEngine& request) {
    const EngineStatus first{request.workload, request.backend, true};
    status_.update([&](EngineStatus& shared) { shared = first; });
    thread_ = std::jthread([this, request, own = first](const std::stop_token& stop) mutable {
        constexpr int kLowest = 19;
        // The threads that the engine starts inherit this priority.
        setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), kLowest);
        const auto publish = [&] { status_.update([&](EngineStatus& shared) { shared = own; }); };
        try {
            for (const Turn turn = begin(request, own); !stop.stop_requested(); publish()) {
                turn(own);
            }
        } catch (const std::exception& error) {
            own.error = error.what();
        }
        own.running = false;
        publish();
    });
}

std::vector<WorkloadInfo> liveWorkloads() {
    std::vector<WorkloadInfo> live;
    for (const Workload& workload : allWorkloads()) {
        if (workload.beginLive) {
            live.push_back({workload.name, workload.summary, workload.item, workload.backends,
                            workload.files.inputs, workload.files.endings, workload.files.outputEnding});
        }
    }
    return live;
}

void repeatAndCount(EngineStatus& status, EnergyMeter* meter, double seconds, std::size_t items,
                    const std::function<void()>& work) {
    std::size_t done = 0;
    double taken = 0;
    for (; taken < seconds; done += items) {
        taken += secondsFor(work);
    }
    status.items += done;
    if (!status.modelled) {
        status.itemsPerS = static_cast<double>(done) / taken;
        const std::optional<double> joules = meter != nullptr ? meter->joules() : std::nullopt;
        status.joulesPerItem = joules ? std::optional(*joules / static_cast<double>(status.items)) : std::nullopt;
    }
}

}  // namespace beambench::bench
