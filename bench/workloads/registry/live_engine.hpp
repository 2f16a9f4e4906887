#pragma once

#include <functional>
#include <thread>

#include "bench/api/bench.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {

/// Runs a workload on a thread of the lowest priority, so that it takes nothing from a run.
class LiveEngine {
public:
    explicit LiveEngine(const StartEngine& request);

    /// It ends after its current turn.
    void stop() { thread_.request_stop(); }
    [[nodiscard]] EngineStatus status() const { return status_.copy(); }

private:
    Guarded<EngineStatus> status_;
    std::jthread thread_;
};

/// Does a fraction of a second of work, and adds it to the status.
using Turn = std::function<void(EngineStatus&)>;

/// The workloads "me", "infer" and "vertex".
[[nodiscard]] Turn beginMatrixElements(const Settings& settings, Backend backend, EngineStatus& status);
[[nodiscard]] Turn beginInference(const Settings& settings, Backend backend, EngineStatus& status);
[[nodiscard]] Turn beginVertexer(const Settings& settings, Backend backend, EngineStatus& status);

}  // namespace beambench::bench
