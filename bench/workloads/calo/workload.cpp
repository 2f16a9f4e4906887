#include "bench/workloads/calo/workload.hpp"

#include "bench/workloads/calo/speed.hpp"

namespace beambench::bench {
namespace {

/// The calorimeter has no live engine, since the window already shows it at work in a run.
Workload caloWorkload() {
    const std::vector<SpeedOption> options{
        {"--fills", SpeedOption::Kind::Count,
         "How many different fills to keep in memory, up to 256; 24 by default, or 8 with --suite"},
        {"--suite", SpeedOption::Kind::Flag, "Time many different settings, and show the slowest"},
    };
    return {
        .name = "calo",
        .summary = "Finding islands, Q-sums and pulses in a calorimeter's waveforms",
        .item = "fill",
        .backends = {Backend::Cpu, Backend::Cuda},
        .chooseBackend = calo::chooseBackend,
        .speed = {[](const SpeedRequest& request) { return reportCaloSpeed(request); }, options, "--backend cpu"},
        .jobs = caloJobs(),
    };
}

const bool caloWorkloadIsRegistered = registerWorkload(caloWorkload());

}  // namespace
}  // namespace beambench::bench
