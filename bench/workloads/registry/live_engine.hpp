#pragma once

#include <functional>
#include <thread>

#include "bench/api/bench.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/energy.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {

/// Runs a workload on generated input again and again, for the window. Its thread has the lowest priority, so that
/// it does not slow a run.
class LiveEngine {
public:
    explicit LiveEngine(const StartEngine& request);

    /// The engine ends after its current turn.
    void stop() { thread_.request_stop(); }
    [[nodiscard]] EngineStatus status() const { return status_.copy(); }

private:
    Guarded<EngineStatus> status_;
    std::jthread thread_;
};

/// The registered workloads that have a live engine.
[[nodiscard]] std::vector<WorkloadInfo> liveWorkloads();

/// Does a fraction of a second of work, and adds it to the status.
using Turn = std::function<void(EngineStatus&)>;
/// Sets a workload up on a backend, and writes the device and the task into the status.
using BeginLive = std::function<Turn(const Settings&, Backend, EngineStatus&)>;

/// Repeats `work`, which handles `items` items, for that many seconds. Then it updates the status's count, and
/// also its rate and energy unless they are modelled. `meter` may be null.
void repeatAndCount(EngineStatus& status, EnergyMeter* meter, double seconds, std::size_t items,
                    const std::function<void()>& work);

}  // namespace beambench::bench
