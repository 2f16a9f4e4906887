#include "bench/remote/command_bench.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "beambench/errors.hpp"
#include "bench/report/run_report.hpp"

namespace beambench::bench {
namespace {

void awaitAttachment(Bench& bench, double seconds) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
        const std::vector<Alarm> alarms = bench.snapshot().alarms;
        const auto detached = std::ranges::find(alarms, "detached", &Alarm::name);
        if (detached == alarms.end()) {
            return;
        }
        if (std::chrono::steady_clock::now() > end) {
            throw DeviceError(fmt::format("{}. {}", detached->message, detached->remedy));
        }
    }
}

}  // namespace

Report commandBench(Bench& bench, const std::optional<Command>& command, double seconds) {
    awaitAttachment(bench, seconds);
    const bool accepted = !command || bench.send(*command);
    const Snapshot now = bench.snapshot();
    if (!accepted && now.refusal.empty()) {
        throw DeviceError(fmt::format("the bench refuses that while it is {}",
                                      now.procedureIsRunning() ? "taking a procedure" : stateName(now.state)));
    }
    if (!accepted && now.watchOnly) {
        throw DeviceError(now.refusal);
    }
    if (!accepted) {
        throw InputError(now.refusal);
    }
    Report report;
    report.add("state", stateName(now.state)).add("watch_only", now.watchOnly);
    if (!now.error.empty()) {
        report.add("failure", now.error);
    }
    if (now.run) {
        describeRun(*now.run, report);
    }
    return report;
}

}  // namespace beambench::bench
