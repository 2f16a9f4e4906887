#include "bench/workloads/calo/speed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "beambench/errors.hpp"
#include "bench/calibration/calibration.hpp"
#include "bench/emulation/emulation.hpp"
#include "bench/peaks/peak_measurer.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "bench/support/timing.hpp"
#include "drivers/wire/unpacker.hpp"
#include "engine/calo/compare.hpp"
#include "engine/calo/cpu/kernels.hpp"
#include "engine/calo/plan.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {
namespace {

/// Fills, each in a buffer of its own.
struct FillSet {
    std::vector<Buffer> buffers;
    std::vector<std::vector<std::span<const std::int16_t>>> channels;
    bool onDevice = false;

    [[nodiscard]] std::size_t size() const { return buffers.size(); }
    [[nodiscard]] calo::Fill at(std::size_t turn) const {
        return {channels[turn % size()], buffers[turn % size()].bytes(), onDevice};
    }
};

FillSet receiveFills(Simulation& simulation, Backend backend, std::size_t count) {
    FillSet fills;
    std::vector<std::byte> link;
    std::span<const std::byte> unread;
    const auto read = [&](std::span<std::byte> to) {
        const std::size_t size = std::min(to.size(), unread.size());
        std::ranges::copy(unread.first(size), to.begin());
        unread = unread.subspan(size);
        return size;
    };
    wire::Unpacker unpacker(read, false);
    for (std::size_t fill = 0; fill < count; ++fill) {
        link.clear();
        simulation.encode(simulation.trigger(fill), [&](std::span<const std::byte> bytes) {
            link.insert(link.end(), bytes.begin(), bytes.end());
            return true;
        });
        unread = link;
        const auto event = unpacker.next(
            [&](std::size_t bytes) { return fills.buffers.emplace_back(allocateBuffer(backend, bytes)).bytes(); });
        auto& channels = fills.channels.emplace_back();
        for (const wire::Cable& cable : simulation.detector().map()) {
            const wire::ChannelIndex* channel = event ? event->channel(cable.slot, cable.channel) : nullptr;
            if (!event || channel == nullptr) {
                throw InputError("speed calo needs whole fills: leave emulator.faults empty");
            }
            channels.push_back(event->samples(*channel, 0));
        }
    }
    return fills;
}

FillSet copyToDevice(const FillSet& host) {
    FillSet device{.onDevice = true};
    for (std::size_t fill = 0; fill < host.size(); ++fill) {
        const auto* base =
            device.buffers.emplace_back(cuda::copyToDevice(host.buffers[fill].bytes())).as<std::int16_t>();
        auto& channels = device.channels.emplace_back();
        for (const auto& channel : host.channels[fill]) {
            channels.emplace_back(base + (channel.data() - host.buffers[fill].as<std::int16_t>()), channel.size());
        }
    }
    return device;
}

/// Takes a fill's number and its result.
using Take = std::function<void(std::size_t, const calo::Result&)>;

/// Keeps the engine as busy as its depth allows.
void stream(calo::Engine& engine, const FillSet& fills, std::size_t count, const Take& take) {
    for (std::size_t submitted = 0, collected = 0; collected < count; ++collected) {
        for (; submitted < count && submitted - collected < engine.depth(); ++submitted) {
            engine.submit(fills.at(submitted));
        }
        take(collected, engine.collect());
    }
}

void check(calo::Engine& engine, const calo::Config& config, const FillSet& fills, const FillSet& onHost,
           CaloSpeed& speed) {
    const auto reference = calo::makeEngine(config, Backend::Reference);
    const auto note = [&](std::size_t fill, const std::string& difference) {
        if (speed.mismatch.empty() && !difference.empty()) {
            speed.mismatch = fmt::format("fill {}: {}", fill, difference);
        }
    };
    std::size_t islands = 0;
    std::size_t pulses = 0;
    stream(engine, fills, fills.size(), [&](std::size_t fill, const calo::Result& result) {
        note(fill, calo::firstDifference(result, reference->process(onHost.at(fill))));
        islands += result.islands.size();
        pulses += result.pulses.size();
    });
    note(fills.size() - 1, calo::firstDifference(engine.flush(), reference->flush()));
    speed.islandsPerFill = static_cast<double>(islands) / static_cast<double>(fills.size());
    speed.pulsesPerFill = static_cast<double>(pulses) / static_cast<double>(fills.size());
}

double secondsToRead(std::span<const Buffer> buffers, int rounds) {
    return secondsFor([&] {
        for (int round = 0; round < rounds; ++round) {
            for (const Buffer& buffer : buffers) {
                calo::cpu::readOnly(buffer.bytes());
            }
        }
    });
}

/// Engine and limit take turns, so that both see the same machine. Each turn ends with a flush of the histogram.
Rates race(calo::Engine& engine, const FillSet& fills, std::size_t turnFills, double seconds,
           double (*limit)(std::span<const Buffer>, int), const Take& take) {
    constexpr std::size_t kFewestTurns = 3;
    const int rounds = static_cast<int>(((turnFills - 1) / fills.size()) + 1);
    std::vector<double> engineRates;
    std::vector<double> limitRates;
    for (double spent = 0; engineRates.size() < kFewestTurns || spent < seconds;) {
        const double engineSeconds = secondsFor([&] {
            stream(engine, fills, turnFills, take);
            engine.flush();
        });
        const double limitSeconds = limit(fills.buffers, rounds);
        engineRates.push_back(static_cast<double>(turnFills) / engineSeconds);
        limitRates.push_back(rounds * static_cast<double>(fills.size()) / limitSeconds);
        spent += engineSeconds + limitSeconds;
    }
    return {signal::median(engineRates), signal::median(limitRates)};
}

double secondsForSingleFill(calo::Engine& engine, const FillSet& fills, double seconds) {
    std::size_t turn = 0;
    return medianSeconds(seconds, [&] { std::ignore = engine.process(fills.at(turn++)); });
}

void addRates(const CaloSpeed& speed, Report& report) {
    const auto add = [&](const std::string& prefix, Rates rates) {
        report.add(prefix + "items_per_s", rates.engine).add(prefix + "ms_per_fill", 1000 / rates.engine);
        report.add(prefix + "limit_items_per_s", rates.limit)
            .add(prefix + "share_of_limit", rates.engine / rates.limit);
    };
    add("", speed.resident);
    if (speed.withFit) {
        report.add("pulses_per_fill", speed.pulsesPerFill);
        add("with_fit_", *speed.withFit);
    }
    if (speed.fromHost) {
        add("from_host_", *speed.fromHost);
    }
    if (speed.singleFillSeconds) {
        report.add("single_fill_ms", 1000 * *speed.singleFillSeconds);
    }
}

struct SuiteCase {
    std::string name;
    std::vector<std::string> assignments;
    bool measuresPeaks = false;
};

std::vector<SuiteCase> suiteCases() {
    const auto production = [](std::vector<std::string> others) {
        others.insert(others.end(),
                      {"calo.histogram_decimation=30", "calo.sum_decimation=64", "calo.islands=truncated"});
        return others;
    };
    const std::string many = "beam.positrons_per_fill=5000";
    return {
        {"as set", {}},
        {"production", production({})},
        {"few hits", {"beam.positrons_per_fill=20"}},
        {"many hits", {many}},
        {"production, many hits", production({many})},
        {"production, with a flash", production({"emulator.flash_mev=8000"})},
        {"production, with peaks", production({}), true},
        {"narrow bins", {"calo.histogram_decimation=7", "calo.sum_decimation=60"}},
        {"wide bins", {"calo.histogram_decimation=200", "calo.sum_decimation=3"}},
        {"a bin for each sample", {"calo.histogram_decimation=1"}},
        {"threshold on the sum", {"calo.threshold_on=sum"}},
        {"islands of single crystals", {"calo.islands=per_crystal"}},
        {"production, 23 channels", production({"crate.channels=23"})},
        {"production, 60 channels", production({"crate.channels=60"})},
    };
}

/// The rates at the top are those of the first case, as without --suite.
Report reportSuite(const SpeedRequest& request, const MakeCaloEngine& make) {
    const std::uint64_t fills = request.count("--fills", kMostSpeedFills).value_or(8);
    const std::vector<SuiteCase> cases = suiteCases();
    std::vector<CaloSpeed> speeds;
    std::vector<double> shares;
    Report report;
    Report::Rows rows;
    for (const SuiteCase& own : cases) {
        logInfo(fmt::format("case {} of {}: {}", speeds.size() + 1, cases.size(), own.name));
        Settings settings = request.settings;
        for (const std::string& assignment : own.assignments) {
            applyAssignment(settings, assignment);
        }
        const CaloSpeed& speed = speeds.emplace_back(
            measureCalo(settings, request.backend, fills, request.seconds, make, own.measuresPeaks));
        shares.push_back(speed.resident.engine / speed.resident.limit);
        Report& row = rows.emplace_back().add("case", own.name).add("islands_per_fill", speed.islandsPerFill);
        row.add("ms_per_fill", 1000 / speed.resident.engine).add("share_of_limit", shares.back());
        if (speed.withFit) {
            row.add("with_fit_ms_per_fill", 1000 / speed.withFit->engine);
        }
        if (speed.singleFillSeconds) {
            row.add("single_fill_ms", 1000 * *speed.singleFillSeconds);
        }
        row.add("settings", fmt::format("{}", fmt::join(own.assignments, " ")));
        if (!speed.mismatch.empty()) {
            report.fail(fmt::format("in the case '{}', the results differ from the reference's in {}", own.name,
                                    speed.mismatch));
        }
    }
    report.add("backend", backendName(speeds.front().backend)).add("device", speeds.front().device);
    report.add("fills", fills).add("results_match", !report.failed());
    addRates(speeds.front(), report);
    const auto worst = static_cast<std::size_t>(std::ranges::min_element(shares) - shares.begin());
    report.add("worst_case", cases[worst].name).add("worst_share_of_limit", shares[worst]);
    report.addRows("cases", rows);
    return report;
}

}  // namespace

CaloSpeed measureCalo(const Settings& settings, Backend backend, std::size_t fills, double seconds,
                      const MakeCaloEngine& make, bool measuresPeaks) {
    CaloSpeed speed{.backend = calo::chooseBackend(backend)};
    Simulation simulation(settings);
    calo::Config config = engineConfigOf(settings, simulation.detector().map(), settings.crate.samples);
    config.maxDepth = calo::Config().maxDepth;
    std::unique_ptr<calo::Engine> engine = make(config, speed.backend);
    const FillSet onHost = receiveFills(simulation, speed.backend, fills);
    speed.device = engine->device();
    speed.channels = config.channels.size();
    speed.fillBytes = onHost.buffers.front().bytes().size();

    const std::size_t period = calo::Plan(config).flushEvery;
    const auto wholePeriods = [&](std::size_t least) {
        return std::min<std::size_t>(((least - 1) / period + 1) * period, 10 * least);
    };
    const bool gpu = speed.backend == Backend::Cuda;
    const FillSet onDevice = gpu ? copyToDevice(onHost) : FillSet();
    const FillSet& resident = gpu ? onDevice : onHost;
    const std::size_t turn = speed.backend == Backend::Reference ? fills : wholePeriods(gpu ? 1000 : 100);
    const Detector detector = emulatedDetector(settings.crate);
    const db::RunConstants constants = constantsFor(settings, detector, nullptr);
    std::optional<PeakMeasurer> peaks;
    if (measuresPeaks) {
        peaks.emplace(settings, config, detector, constants);
    }
    const Take take = [&](std::size_t fill, const calo::Result& result) {
        if (peaks) {
            std::ignore = peaks->measure(result, {onHost.at(fill).channels});
        }
    };
    const auto timeResident = [&](calo::Engine& timed, const calo::Config& its) {
        check(timed, its, resident, onHost, speed);
        return race(timed, resident, turn, seconds, gpu ? cuda::secondsToRead : secondsToRead, take);
    };
    speed.resident = timeResident(*engine, config);
    if (gpu) {
        check(*engine, config, onHost, onHost, speed);
        speed.fromHost = race(*engine, onHost, wholePeriods(200), seconds, cuda::secondsToCopy, take);
    }
    if (settings.pulses.fit == Switch::On) {
        const calo::Config fitting = withTemplates(config, settings.pulses, constants);
        engine = make(fitting, speed.backend);
        speed.withFit = timeResident(*engine, fitting);
    }
    if (gpu) {
        speed.singleFillSeconds = secondsForSingleFill(*engine, onHost, seconds / 4);
    }
    return speed;
}

Report reportCaloSpeed(const SpeedRequest& request, const MakeCaloEngine& make) {
    if (request.has("--suite")) {
        return reportSuite(request, make);
    }
    const Settings& settings = request.settings;
    const std::uint64_t fills = request.count("--fills", kMostSpeedFills).value_or(24);
    const CaloSpeed speed = measureCalo(settings, request.backend, fills, request.seconds, make);

    Report report;
    report.add("backend", backendName(speed.backend)).add("device", speed.device).add("fills", fills);
    report.add("channels", speed.channels)
        .add("samples", settings.crate.samples)
        .add("fill_bytes", speed.fillBytes);
    report.add("islands_per_fill", speed.islandsPerFill).add("results_match", speed.mismatch.empty());
    addRates(speed, report);
    if (!speed.mismatch.empty()) {
        report.fail("the results differ from the reference's in " + speed.mismatch);
    }
    return report;
}

}  // namespace beambench::bench
