#pragma once

#include "bench/workloads/amplitude/aie_model.hpp"
#include "bench/workloads/amplitude/setup.hpp"

namespace beambench::bench {

struct Throughput {
    double eventsPerS = 0;  ///< the median over the turns
    std::optional<double> joulesPerEvent;
};

struct AmplitudeSpeed {
    Backend backend = Backend::Cpu;
    std::string device;
    bool emulated = false;  ///< then `resident` is the model's, and not measured
    amplitude::Process process = amplitude::Process::GgTtg;
    std::size_t events = 0;
    unsigned threads = 1;
    amplitude::Tally tally;
    Differences fromReference;  ///< for a sample of events from all over the batch
    bool resultsMatch = false;

    Throughput resident;                   ///< the events and results stay in the device's memory
    double baselineEventsPerS = 0;         ///< the reference on one thread
    std::optional<Throughput> allThreads;  ///< on a CPU
    std::optional<Throughput> fromHost;    ///< on a GPU, with the copies from and to pinned memory
    double generatedPerS = 0;              ///< events that the same device generates in a second
    std::optional<ArrayModel> model;       ///< only on the aie backend
};

/// On the CPU it uses one thread, unless me.threads gives a number.
[[nodiscard]] AmplitudeSpeed measureAmplitudes(const MatrixElementSettings& me, const AieSettings& aie,
                                               std::int64_t seed, Backend backend,
                                               std::optional<std::uint64_t> events, double seconds);

/// Runs a shell command that starts MadGraph's check program, and returns the matrix elements a second that it
/// prints, without its copies. Throws InputError.
[[nodiscard]] double measurePeer(const std::string& command);

}  // namespace beambench::bench
