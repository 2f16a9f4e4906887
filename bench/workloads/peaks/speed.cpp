#include "bench/workloads/peaks/speed.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <array>
#include <random>

#include "bench/analysis/run_histograms.hpp"
#include "bench/run/run.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/timing.hpp"
#include "db/io/bytes.hpp"

namespace beambench::bench {
namespace {

constexpr std::uint32_t kQuietSamples = 120;
constexpr std::uint32_t kPulseSpacing = 48;
constexpr double kMeanHeight = 800;

/// While it exists, this thread and those that it starts run on one core.
class OnOneCore {
public:
    OnOneCore() {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(static_cast<std::size_t>(std::max(sched_getcpu(), 0)), &one);
        if (sched_getaffinity(0, sizeof before_, &before_) != 0 || sched_setaffinity(0, sizeof one, &one) != 0) {
            throw DeviceError("the measurement cannot be kept to one core");
        }
    }
    OnOneCore(const OnOneCore&) = delete;
    OnOneCore& operator=(const OnOneCore&) = delete;
    ~OnOneCore() { sched_setaffinity(0, sizeof before_, &before_); }

private:
    cpu_set_t before_{};
};

struct MadeFile {
    std::uint64_t events = 0;
    std::uint32_t samples = 0;
    std::uint32_t pulses = 1;  ///< in each event
};

/// A WaveDump file with noise, and pulses whose heights scatter by a tenth. A few hundred records take turns.
void writeRecording(const std::filesystem::path& path, const MadeFile& made, std::uint64_t seed) {
    const std::size_t different = std::clamp<std::size_t>(500'000 / made.samples, 1, 500);
    std::mt19937_64 random(seed);
    std::normal_distribution<double> normal;
    std::vector<std::vector<std::uint16_t>> records(different);
    for (std::vector<std::uint16_t>& record : records) {
        std::vector<double> signal(made.samples);
        for (std::size_t pulse = 0; pulse < made.pulses; ++pulse) {
            const double height = kMeanHeight * (1 + (0.1 * normal(random)));
            for (std::size_t i = 0; i < kPulseSpacing; ++i) {
                const double t = static_cast<double>(i) / 3;
                signal[kQuietSamples + (pulse * kPulseSpacing) + i] = height * t * std::exp(1 - t);
            }
        }
        std::ranges::transform(signal, std::back_inserter(record), [&](double value) {
            return static_cast<std::uint16_t>(std::lround(2000 + value + (3 * normal(random))));
        });
    }
    db::WritableFile file(path);
    std::vector<std::byte> bytes;
    for (std::uint32_t event = 0; event < made.events; ++event) {
        const std::array<std::uint32_t, 6> header{24 + (2 * made.samples), 0, 0, 0, event, event * 1000};
        const auto samples = std::as_bytes(std::span(records[event % different]));
        bytes.insert(bytes.end(), db::bytesOf(header).begin(), db::bytesOf(header).end());
        bytes.insert(bytes.end(), samples.begin(), samples.end());
        if (bytes.size() > (1U << 20) || event + 1 == made.events) {
            file.write(bytes);
            bytes.clear();
        }
    }
    file.sync();
}

std::vector<std::string> tenHistograms() {
    return {"histogram.a.x=height(0)",
            "histogram.b.x=charge(0)",
            "histogram.b.bins=4096,0,40000",
            "histogram.c.x=time(0)",
            "histogram.d.x=charge(0) / height(0)",
            "histogram.e.x=charge",
            "histogram.e.y=tail_fraction",
            "histogram.f.x=height(0)",
            "histogram.f.cut=time(0) > 200 && saturated(0) == 0",
            "histogram.g.x=width_ns",
            "histogram.h.x=sqrt(charge)",
            "histogram.h.bins=200,0,200",
            "histogram.i.x=peaks",
            "histogram.j.x=fill",
            "histogram.j.y=height(0)"};
}

struct Processed {
    double seconds = 0;
    RunStatus status;
    std::shared_ptr<const RunHistograms> histograms;
};

Processed processRecording(const std::filesystem::path& recording, const Settings& settings,
                           std::vector<std::string> assignments) {
    std::vector<std::string> all = assignmentsOf(listSettings(settings));
    all.emplace_back("calo.sample_ns=2");
    std::ranges::move(assignments, std::back_inserter(all));
    const std::filesystem::path folder = recording.parent_path();
    Processed done;
    done.seconds = secondsFor([&] {
        AlarmBoard alarms;
        Run run({.setup = {.assignments = all,
                           .backend = Backend::Cpu,
                           .out = folder,
                           .database = folder / "bench.sqlite"},
                 .replay = recording},
                LiveFills::Off, {}, alarms, interrupted);
        while (!run.waitFor(std::chrono::milliseconds(10))) {
            done.status = run.look();
        }
        run.finish();
        done.status = run.look();
        done.histograms = run.finalHistograms();
    });
    return done;
}

/// The time to read a file, and to write so many bytes in so many pieces, until they are on the disk.
double secondsToCopy(const std::filesystem::path& from, std::uint64_t bytes, std::uint64_t pieces) {
    const db::TemporaryPath copy(from.string() + ".copy");
    return secondsFor([&] {
        std::vector<std::byte> room(std::size_t{1} << 20);
        for (db::InputStream input(from); input.read(room) > 0;) {
        }
        room.resize(bytes / pieces);
        db::WritableFile output(copy.path());
        for (std::uint64_t piece = 0; piece < pieces; ++piece) {
            output.write(room);
        }
        output.sync();
    });
}

/// Whether the histogram has every pulse, at about the height that they were given.
bool hasThePulses(const Histogram& heights, std::uint64_t pulses) {
    return heights.entries() == pulses &&
           std::abs(heights.mean - kMeanHeight) <
               0.05 * kMeanHeight + (kMeanHeight / std::sqrt(static_cast<double>(pulses)));
}

bool timeProcessing(const SpeedRequest& request, Report& report) {
    const MadeFile made{request.count("--events", 10'000'000).value_or(200'000),
                        static_cast<std::uint32_t>(request.count("--samples", 1'000'000).value_or(1024))};
    if (made.samples < kQuietSamples + kPulseSpacing) {
        throw InputError(fmt::format("--samples must be at least {}", kQuietSamples + kPulseSpacing));
    }
    const db::TemporaryFolder folder;
    const std::filesystem::path recording = folder.path() / "wave0.dat";
    writeRecording(recording, made, static_cast<std::uint64_t>(request.settings.seed));
    const Processed done = processRecording(recording, request.settings, tenHistograms());
    const auto events = static_cast<double>(made.events);
    report.add("events", made.events).add("samples", made.samples).add("items_per_s", events / done.seconds);
    report.add("limit_items_per_s", events / secondsToCopy(recording, done.status.storedBytes, made.events));
    return done.histograms && hasThePulses(done.histograms->defined.front(), made.events);
}

bool timeHistogram(const SpeedRequest& request, Report& report) {
    const auto inEvent = static_cast<std::uint32_t>(request.count("--peaks-in-event", 10'000).value_or(250));
    const std::uint64_t wanted = request.count("--peaks", 100'000'000).value_or(10'000'000);
    const MadeFile made{(wanted + inEvent - 1) / inEvent, kQuietSamples + (inEvent * kPulseSpacing), inEvent};
    const db::TemporaryFolder folder;
    writeRecording(folder.path() / "wave0.dat", made, static_cast<std::uint64_t>(request.settings.seed));
    const std::filesystem::path run =
        processRecording(folder.path() / "wave0.dat", request.settings, {}).status.files.front();

    const auto makeFiller = [](const Settings& /*ofRun*/, DataChannels channels) {
        std::vector<Definition> one;
        one.emplace_back("heights", HistogramSettings{.x = "height", .cut = "saturated == 0 && width_ns > 1"},
                         [](std::string_view key) { return std::string(key); });
        return Filler(std::move(one), std::move(channels));
    };
    CountedRuns counted;
    const double seconds =
        secondsFor([&] { counted = countRuns({{run}}, makeFiller, Settings(), folder.path() / "bench.sqlite"); });
    const double reading = secondsFor([&] {
        for (db::RunReader reader(run); reader.next();) {
        }
    });
    const std::uint64_t peaks = made.events * inEvent;
    report.add("histogram/peaks", peaks)
        .add("histogram/peaks_in_event", inEvent)
        .add("histogram/seconds", seconds);
    report.add("histogram/peaks_per_s", static_cast<double>(peaks) / seconds);
    report.add("histogram/limit_peaks_per_s", static_cast<double>(peaks) / reading);
    return hasThePulses(counted.histograms.front().histogram, peaks);
}

}  // namespace

Report reportPeaksSpeed(const SpeedRequest& request) {
    const OnOneCore oneCore;
    const MutedLog muted;
    Report report;
    report.add("backend", backendName(request.backend)).add("device", "one core of the CPU");
    const bool processed = timeProcessing(request, report);
    const bool matches = timeHistogram(request, report) && processed;
    report.add("results_match", matches);
    if (!matches) {
        report.fail("the histograms do not hold the pulses that were made");
    }
    return report;
}

}  // namespace beambench::bench
