#include "bench/procedures/journal.hpp"

#include <fmt/format.h>

#include "beambench/version.hpp"
#include "bench/procedures/step_constants.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/log.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::bench {
namespace {

/// The sensor and the input at each place.
std::vector<ChannelVerdict> partsOf(TestStand& stand) {
    std::vector<ChannelVerdict> parts;
    for (const CrateUnderTest& tested : stand.crates()) {
        const std::vector<std::string> sensors =
            sensorsOf(tested.settings().calib, tested.settings().crate, tested.detector());
        for (std::uint32_t c = 0; c < sensors.size(); ++c) {
            parts.push_back({.sensor = sensors[c], .input = tested.digitizer().inputOf(c)});
        }
    }
    return parts;
}

}  // namespace

std::string claimOfProcedure(std::uint32_t run, db::Database& database) {
    return fmt::format("run {} in {}", run, std::filesystem::canonical(database.connection().path()).string());
}

ProcedureJournal::ProcedureJournal(const ProcedureRequest& request, TestStand& stand)
    : request_(request), calib_(stand.settings().calib), database_(stand.database()), log_(database_) {
    // This refuses a bad time of validity now, and not when the constants are stored.
    std::ignore = beginSet("", calib_, request.provenance, false, 0);
    for (const CrateUnderTest& tested : stand.crates()) {
        outcome_.crate += (outcome_.crate.empty() ? "" : ", ") + tested.digitizer().address();
    }
    if (stand.crates().empty()) {
        outcome_.crate = "none";
    }
    outcome_.emulated = stand.resultsAreEmulated();
    header_ = {.startedUnixNs = unixNowNs(),
               .version = kVersion,
               .source = "procedure",
               .origin = outcome_.crate,
               .emulated = outcome_.emulated,
               .backend = "cpu",
               .settings = listSettings(request.settings),
               .identity = db::freshIdentity()};

    const std::vector<ChannelVerdict> parts = partsOf(stand);
    std::string definition =
        fmt::format("{}\nemulated: {}\ntag: {}\n", request.procedure.text, outcome_.emulated, calib_.tag);
    for (std::size_t place = 0; place < parts.size(); ++place) {
        definition += fmt::format("{} {} {}\n", place, parts[place].sensor, parts[place].input);
    }

    const std::optional<db::ProcedureRecord> earlier = log_.unfinished(request.procedure.name, stand.places());
    if (earlier && request.resume) {
        resume(*earlier, definition);
    } else {
        if (earlier) {
            logInfo(fmt::format("run {} of {} did not reach its end; --resume would have gone on with it",
                                earlier->run, request.procedure.name));
        } else if (request.resume) {
            logInfo("there is nothing to resume, so the procedure starts from the beginning");
        }
        begin(stand.places(), definition);
    }
    for (const std::uint32_t place : record().channels) {
        outcome_.channels[place] = parts.at(place);
    }
    outcome_.concludeScans(request.procedure);
}

void ProcedureJournal::resume(const db::ProcedureRecord& earlier, const std::string& definition) {
    if (earlier.definition != definition) {
        throw InputError(
            fmt::format("run {} cannot be resumed: its procedure, boards or sensors have changed", earlier.run));
    }
    claimRun(earlier.run);
    header_.run = earlier.run;
    outcome_.record = earlier;
    outcome_.resumed = true;
    setPaused(false);
    logInfo(fmt::format("resuming run {} where it stopped", earlier.run));
}

void ProcedureJournal::begin(const db::Places& places, const std::string& definition) {
    std::set<std::uint32_t> chosen;
    for (std::uint32_t place = 0; place < places.crates * places.channelsInCrate; ++place) {
        if (request_.procedure.judgesChannels() && request_.channels.contains(places.channelAt(place))) {
            chosen.insert(place);
        }
    }
    if (chosen.empty() && request_.procedure.judgesChannels()) {
        throw InputError(fmt::format("there is no channel to test: the digitizer's channels are 0 to {}",
                                     places.channelsInCrate - 1));
    }
    database_.connection().transact([&] {
        header_.run = database_.beginRun(header_, db::highestRunIn(request_.out));
        claimRun(header_.run);
        outcome_.record = {header_.run, request_.procedure.name, definition, chosen, places, header_.identity};
        log_.begin(outcome_.record);
    });
}

void ProcedureJournal::claimRun(std::uint32_t run) {
    running_.emplace(claimOfProcedure(run, database_), fmt::format("run {}", run));
}

void ProcedureJournal::addResults(const Step& step, const db::ChannelResults& results) {
    log_.addResults(record(), step.name, results);
    outcome_.record.results[step.name].insert(results.begin(), results.end());
}

void ProcedureJournal::addPoint(const Step& step, const db::ScanPoint& point) {
    std::vector<db::ScanPoint>& points = outcome_.record.points[step.name];
    log_.addPoint(record().run, step.name, points.size(), point);
    points.push_back(point);
    outcome_.scans[step.name] = concludeScan(step, points);
}

void ProcedureJournal::finish(const Step& step) {
    if (outcome_.record.stored.try_emplace(step.name).second) {
        log_.finishStep(record().run, step.name, {});
    }
}

void ProcedureJournal::storeConstants() {
    std::map<std::string, std::vector<std::int64_t>> stored = record().stored;
    const db::CalibrationSet blank =
        beginSet("", calib_, request_.provenance, outcome_.emulated, header_.startedUnixNs);
    database_.connection().transact([&] {
        for (const Step& step : request_.procedure.steps) {
            if (const auto sets = stored.find(step.name); sets != stored.end() && sets->second.empty()) {
                for (const db::CalibrationSet& set : constantsOf(step, outcome_, blank)) {
                    sets->second.push_back(db::Calibrations(database_).add(set));
                }
                log_.finishStep(record().run, step.name, sets->second);
            }
        }
        log_.end(record().run, outcome_.verdict, true, {});
    });
    outcome_.record.stored = stored;
}

void ProcedureJournal::end(bool isWhole) {
    database_.connection().transact([&] {
        log_.end(record().run, outcome_.verdict, isWhole, outcome_.report);
        database_.endRun(header_, record().places.firstCrate, {.error = outcome_.error});
    });
}

}  // namespace beambench::bench
