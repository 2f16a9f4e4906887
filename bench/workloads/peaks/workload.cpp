#include "bench/workloads/registry/workload.hpp"

#include "bench/workloads/peaks/speed.hpp"

namespace beambench::bench {
namespace {

Workload peaksWorkload() {
    using enum SpeedOption::Kind;
    const std::vector<SpeedOption> options{
        {"--events", Count, "The number of events in the recording that is processed; 200,000 by default"},
        {"--samples", Count, "The number of samples in each of its events; 1024 by default"},
        {"--peaks", Count, "The number of peaks in the run whose histogram is timed; ten million by default"},
        {"--peaks-in-event", Count, "The number of peaks in each event of that run; 250 by default"},
    };
    return {
        .name = "peaks",
        .summary = "Measuring the peaks of a recording on one core, and filling histograms of them",
        .item = "event",
        .backends = {Backend::Cpu},
        .speed = {reportPeaksSpeed, options, "--events 100000 --peaks 1000000"},
    };
}

const bool peaksWorkloadIsRegistered = registerWorkload(peaksWorkload());

}  // namespace
}  // namespace beambench::bench
