// Reads stored runs into histograms.

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "bench/analysis/run_histograms.hpp"
#include "bench/analysis/stored_peaks.hpp"
#include "bench/calibration/energy_scales.hpp"
#include "bench/histograms/coincidences.hpp"
#include "bench/histograms/event_reader.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"
#include "db/sqlite/catalogue.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

/// An energy scale is usually made after its run was taken, so those in the database win over the run's own.
void takeStoredScales(db::RunHeader& header, const Settings& user, const std::filesystem::path& file) {
    std::error_code absent;
    std::optional<db::Database> database;
    if (user.calib.use != CalibrationUse::None &&
        std::filesystem::exists(file.empty() ? db::Database::defaultPath() : file, absent)) {
        database.emplace(file);
    }
    const auto renew = [&](std::uint32_t crate, const wire::ChannelMap& map, db::RunConstants& constants) {
        Detector detector;
        detector.map = map;
        detector.recorded = constants;
        Settings::Crate ofCrate;
        ofCrate.number = crate;
        const std::vector<std::string> sensors = sensorsOf(user.calib, ofCrate, detector);
        constants.channels.resize(sensors.size());
        for (std::size_t c = 0; db::ChannelConstants & own : constants.channels) {
            if (std::exchange(own.sensor, sensors[c]) != sensors[c] || user.calib.use != CalibrationUse::Auto) {
                own.energy.reset();
            }
            ++c;
        }
        if (database) {
            db::Calibrations calibrations(*database);
            applyEnergyScales(calibrations, {user.calib.tag, header.emulated, db::utcText(header.takenUnixNs)},
                              constants);
        }
    };
    renew(db::cratesOf(header).front().number, header.map, header.constants);
    for (db::CrateEntry& crate : header.crates) {
        renew(crate.number, crate.map, crate.constants);
    }
}

/// One run, which is read event by event.
class CountedRun {
public:
    CountedRun(const std::filesystem::path& file, const Settings& user, const std::filesystem::path& database)
        : run_(file), peaks_(run_, user), user_(user), database_(database) {
        takeStoredScales(peaks_.header, user, database);
    }

    [[nodiscard]] const Settings& settings() const { return peaks_.settings; }
    [[nodiscard]] const db::RunHeader& header() const { return peaks_.header; }
    [[nodiscard]] DataChannels channels() const { return dataChannelsOf(peaks_.header, peaks_.settings); }
    [[nodiscard]] const SeenEvent& event() const { return event_; }

    void open(EventReader::Options options) {
        options.rework.makeTable = peaks_.makeTable;
        wantsClusters_ = options.readsClusters;
        if (wantsClusters_) {
            options.rework.reconstruct = reconstructorFor(run_, user_, database_).reconstruct;
        }
        open_ = std::make_unique<Open>(db::RunReader(run_.path), EventReader(peaks_.header, std::move(options)));
    }

    /// Moves on to the next event that can be used. Returns false at the end.
    bool advance() {
        while (const std::optional<db::midas::Event> stored = open_->files.next()) {
            if (open_->events.read(open_->files.file().path(), *stored, event_)) {
                return true;
            }
        }
        return false;
    }

    void close(CountedRuns& all) {
        const std::unique_ptr<Open> done = std::move(open_);
        if (wantsClusters_ && done->events.fills() > 0 && !done->events.sawClusters()) {
            if (run_.header.samples == 0) {
                throw InputError(
                    run_.path.string() +
                    ": has hits, and no clusters. The energies in a digitizer's list are named charge");
            }
            throw InputError(
                fmt::format("{}: has no clusters, since no pulses were fitted in it. Count its peaks, or "
                            "learn a template and give --set calib.use=latest",
                            run_.path.string()));
        }
        all.numbers.push_back(run_.header.run);
        all.fills += done->events.fills();
        all.leftOut += done->events.leftOut();
        if (!done->files.cut().empty()) {
            all.isTruncated = true;
            all.flaws.push_back("a run is not whole: " + done->files.cut());
        }
    }

private:
    struct Open {
        Open(db::RunReader ownFiles, EventReader ownEvents)
            : files(std::move(ownFiles)), events(std::move(ownEvents)) {}

        db::RunReader files;
        EventReader events;
    };

    StoredRun run_;
    StoredPeaks peaks_;
    const Settings& user_;
    const std::filesystem::path& database_;
    bool wantsClusters_ = false;
    std::unique_ptr<Open> open_;
    SeenEvent event_;
};

std::vector<std::filesystem::path> firstFilesOf(const RunChoice& choice, const std::filesystem::path& database) {
    std::vector<std::filesystem::path> files;
    for (const std::string& run : choice.runs) {
        if (!db::midas::isMidasFile(files.emplace_back(db::findRunFile(run, database)))) {
            throw InputError(fmt::format(
                "{0}: is not a run. If it is a recording, `beambench process {0}` makes a run of it", run));
        }
    }
    return db::withoutLaterSubruns(files);
}

/// The runs' channels side by side, numbered on from run to run.
DataChannels joinedChannels(const std::list<CountedRun>& runs) {
    DataChannels all;
    for (const CountedRun& run : runs) {
        for (DataChannel own : run.channels()) {
            own.crate = all.empty() ? own.crate : all.front().crate;
            own.number = static_cast<std::uint32_t>(all.size());
            all.push_back(std::move(own));
        }
    }
    return all;
}

/// Reads runs side by side, always in the one whose next event has the earliest stamp.
void readSideBySide(std::list<CountedRun>& runs, bool together, Filler& filler, CountedRuns& all) {
    Coincidences coincidences(filler.channels().size(),
                              runs.front().settings().sections.get<PeakSettings>().coincidenceNs,
                              [&](const SeenEvent& event) { filler.fill(event); });
    std::vector<CountedRun*> going;
    for (std::size_t index = 0; CountedRun & run : runs) {
        run.open({filler.needsClusters(), together, static_cast<std::uint32_t>(index)});
        index += run.channels().size();
        if (run.advance()) {
            going.push_back(&run);
        }
    }
    while (!going.empty()) {
        const auto earliest =
            std::ranges::min_element(going, {}, [](const CountedRun* run) { return run->event().stampNs; });
        coincidences.add((*earliest)->event());
        if (!(*earliest)->advance()) {
            going.erase(earliest);
        }
    }
    coincidences.finish();
    if (coincidences.tooLate() > 0) {
        all.flaws.push_back(
            fmt::format("{} too far out of time order to be grouped with the others: at most {} can wait",
                        counted(coincidences.tooLate(), "hit is", "hits are"), Coincidences::kMostWaiting));
    }
    std::ranges::for_each(runs, [&](CountedRun& run) { run.close(all); });
}

}  // namespace

std::string CountedRuns::source() const {
    constexpr std::size_t kMostNamed = 5;
    const std::string runs = numbers.size() > kMostNamed ? fmt::format("{} runs", numbers.size())
                                                         : fmt::format("run{} {}", numbers.size() > 1 ? "s" : "",
                                                                       fmt::join(numbers, ", "));
    return runs + (first.emulated ? ", emulated" : "") + (flaws.empty() ? "" : ", not whole");
}

void CountedRuns::describe(Report& report) const {
    report.add("files", std::vector<std::string>(files.begin(), files.end())).add("runs", numbers);
    report.add("fills", fills).add("fills_left_out", leftOut).add("truncated", isTruncated);
    std::ranges::for_each(flaws, [&](const std::string& flaw) { report.fail(flaw); });
}

CountedRuns countRuns(const RunChoice& choice, const MakeFiller& makeFiller, const Settings& settings,
                      const std::filesystem::path& database) {
    CountedRuns all{.files = firstFilesOf(choice, database)};
    std::optional<Filler>& filler = all.filler;
    for (auto file = all.files.begin(); file != all.files.end();) {
        const std::string name = file->string();
        std::list<CountedRun> runs;
        do {
            runs.emplace_back(*file++, settings, database);
        } while (choice.together && file != all.files.end());
        all.channels = choice.together ? joinedChannels(runs) : runs.front().channels();
        if (!filler) {
            all.first = runs.front().header();
            filler.emplace(makeFiller(runs.front().settings(), all.channels));
        } else {
            try {
                filler->rebind(all.channels);
            } catch (const InputError& error) {
                throw InputError(fmt::format("{}: {}", name, error.what()));
            }
        }
        readSideBySide(runs, choice.together, *filler, all);
    }
    if (all.leftOut > 0) {
        logWarning(counted(all.leftOut, "fill is", "fills are") +
                   " left out, for damage or for having too many peaks to store");
    }
    all.histograms = filler ? filler->counted() : std::vector<Counted>();
    return all;
}

}  // namespace beambench::bench
