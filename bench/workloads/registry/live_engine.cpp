#include "bench/workloads/registry/live_engine.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <map>

#include "beambench/errors.hpp"
#include "beambench/names.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {
namespace {

Turn begin(const StartEngine& request, EngineStatus& status) {
    const std::map<std::string, decltype(&beginMatrixElements)> workloads{
        {"me", beginMatrixElements}, {"infer", beginInference}, {"vertex", beginVertexer}};
    const auto workload =
        findNamed("workload", request.workload, workloads, &decltype(workloads)::value_type::first);
    const Settings settings = withSeed(loadSettings(request.settingsFile, request.assignments));
    return workload->second(settings, request.backend, status);
}

}  // namespace

LiveEngine::LiveEngine(const StartEngine& request) {
    const EngineStatus first{request.workload, request.backend, true};
    status_.update([&](EngineStatus& shared) { shared = first; });
    thread_ = std::jthread([this, request, own = first](const std::stop_token& stop) mutable {
        constexpr int kLowest = 19;
        setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()),
                    kLowest);  // the threads that it starts inherit this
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

}  // namespace beambench::bench
