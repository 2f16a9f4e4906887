#include "bench/workloads/amplitude/speed.hpp"

#include <fmt/core.h>

#include <functional>

#include "beambench/errors.hpp"
#include "bench/support/energy.hpp"
#include "bench/support/peer.hpp"
#include "bench/support/timing.hpp"
#include "bench/workloads/amplitude/batch.hpp"
#include "bench/workloads/registry/job.hpp"
#include "engine/amplitude/backends.hpp"
#include "engine/cuda/device.hpp"
#include "engine/parallel.hpp"

namespace beambench::bench {
namespace {

using namespace amplitude;

Throughput time(Backend backend, std::size_t events, double seconds, const std::function<void()>& turn) {
    turn();
    std::vector<double> times;
    EnergyMeter meter(backend);
    for (double spent = 0; times.empty() || spent < seconds; spent += times.back()) {
        times.push_back(secondsFor(turn));
        // A CPU's energy counters overflow, so they are read at each turn. A GPU's does not, and is slow to read.
        if (backend != Backend::Cuda) {
            std::ignore = meter.joules();
        }
    }
    const std::optional<double> joules = meter.joules();
    return {static_cast<double>(events) / signal::median(times),
            joules ? std::optional(*joules / static_cast<double>(events * times.size())) : std::nullopt};
}

constexpr std::size_t kEmulatedEvents = 800;

std::size_t usualEvents(Backend backend, Process process) {
    return asLongAs(backend == Backend::Cuda ? 1U << 23 : (backend == Backend::Reference ? 128 : 1U << 16),
                    process);
}

void compareWithReference(Config config, const Batch& batch, AmplitudeSpeed& speed) {
    config.threads = 1;
    const auto reference = makeEngine(config, Backend::Reference);
    const std::size_t count = std::min<std::size_t>(speed.events, asLongAs(512, config.process));
    const double seconds = secondsFor([&] {
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t event = speed.events - 1 - (i * speed.events / count);
            double expected = 0;
            std::ignore =
                reference->evaluate(slice(config.process, batch.points.events(), event, 1), {&expected, 1});
            speed.fromReference.add(event, batch.me2[event], expected);
        }
    });
    speed.baselineEventsPerS = static_cast<double>(count) / seconds;
    speed.resultsMatch = speed.tally.invalid == 0 && speed.fromReference.worst < toleranceOf(config.precision);
}

}  // namespace

AmplitudeSpeed measureAmplitudes(const MatrixElementSettings& me, const AieSettings& aie, std::int64_t seed,
                                 Backend backend, std::optional<std::uint64_t> events, double seconds) {
    if (events > kMaxEventsInMemory) {
        throw InputError(fmt::format("a batch may have up to {} events", kMaxEventsInMemory));
    }
    const Source source = phaseSpaceOf(me, seed);
    backend = chooseAmplitudeBackend(backend);
    Config config = amplitudeConfigOf(me, source.process, backend);
    config.threads = std::max(config.threads, 1U);
    const auto [engine, emulated] = openEngine(aie, config, backend);
    AmplitudeSpeed speed{backend,
                         engine->device(),
                         emulated,
                         source.process,
                         events.value_or(emulated ? kEmulatedEvents : usualEvents(backend, source.process)),
                         config.threads};
    const auto timeOn = [&](Engine& timed, const Batch& batch) {
        return time(backend, speed.events, seconds,
                    [&] { speed.tally = timed.evaluate(batch.points.events(), batch.me2); });
    };

    const bool onGpu = backend == Backend::Cuda;
    const Batch resident(backend, onGpu, source.process, speed.events);
    speed.generatedPerS =
        time(backend, speed.events, seconds / 8, [&] { generate(source, 0, resident.points); }).eventsPerS;
    if (backend == Backend::Aie) {
        const ModelledRun& modelled = speed.model.emplace(modelArray(aie)).profile;
        speed.tally = engine->evaluate(resident.points.events(), resident.me2);
        // This machine's own energy counters say nothing of a board.
        speed.resident = emulated ? Throughput{modelled.pointsPerS, modelled.joulesPerPoint}
                                  : Throughput{timeOn(*engine, resident).eventsPerS};
        compareWithReference(config, resident, speed);
        return speed;
    }
    speed.resident = timeOn(*engine, resident);
    if (onGpu) {
        const Batch pinned(backend, false, source.process, speed.events);
        cuda::copyToHost(resident.memory.as<void>(), pinned.memory.bytes());
        compareWithReference(config, pinned, speed);
        speed.fromHost = timeOn(*engine, pinned);
    } else {
        compareWithReference(config, resident, speed);
        config.threads = threadCount();
        speed.allThreads = timeOn(*makeEngine(config, backend), resident);
    }
    return speed;
}

double measurePeer(const std::string& command) {
    constexpr std::string_view kKey = "EvtsPerSec[MECalcOnly]";
    double rate = 0;
    for (const std::string& line : askPeer(command).value_or(std::vector<std::string>())) {
        if (const std::size_t at = line.find("= ("); line.starts_with(kKey) && at != std::string::npos) {
            rate = std::strtod(line.c_str() + at + 3, nullptr);
        }
    }
    if (!(rate > 0)) {
        throw InputError(
            fmt::format("--peer: '{}' failed, or printed no {}; check.exe needs -p for that", command, kKey));
    }
    return rate;
}

}  // namespace beambench::bench
