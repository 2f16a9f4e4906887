#include "bench/procedures/stored_scans.hpp"

#include <fmt/format.h>

#include "bench/analysis/stored_run.hpp"
#include "bench/procedures/journal.hpp"
#include "bench/procedures/outcome_report.hpp"
#include "bench/procedures/report.hpp"
#include "db/io/file.hpp"
#include "db/io/progress.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::bench {
namespace {

std::optional<std::uint32_t> runningProcedure(const std::string& name, db::Database& database) {
    const std::optional<db::ProcedureRecord> last = db::ProcedureLog(database).unfinished(name, {});
    return last && Claim::ownerOf(claimOfProcedure(last->run, database)) ? std::optional(last->run) : std::nullopt;
}

/// The procedure's steps that the record has as scans, each with the points that were really taken.
Procedure scansIn(const db::ProcedureRecord& record, Procedure procedure) {
    std::erase_if(procedure.steps,
                  [&](const Step& step) { return step.scan == nullptr || !record.points.contains(step.name); });
    if (procedure.steps.empty()) {
        std::vector<std::string> names;
        std::ranges::transform(record.points, std::back_inserter(names),
                               [](const auto& own) { return own.first; });
        throw InputError(
            names.empty()
                ? fmt::format("run {} has no points of a scan", record.run)
                : fmt::format("{} has none of the scans of run {}, which is the procedure {} with the steps {}",
                              procedure.name, record.run, record.name, fmt::join(names, ", ")));
    }
    for (Step& step : procedure.steps) {
        const std::vector<db::ScanPoint>& points = record.points.at(step.name);
        const bool wasFinished = record.stored.contains(step.name);
        step.points.resize(wasFinished ? points.size() : std::max(step.points.size(), points.size() + 1));
        std::ranges::transform(points, step.points.begin(), &db::ScanPoint::settings);
        step.stores.clear();
    }
    return procedure;
}

/// Takes the crates, and the channels that the request chooses in them, from one of the scan's runs.
void chooseChannels(const db::RunHeader& header, const ProcedureRequest& request, ProcedureOutcome& outcome) {
    const std::vector<db::CrateEntry> crates = db::cratesOf(header);
    db::ProcedureRecord& record = outcome.record;
    record.places = {crates.front().number, static_cast<std::uint32_t>(crates.size()),
                     static_cast<std::uint32_t>(crates.front().map.size())};
    for (const db::CrateEntry& crate : crates) {
        for (std::uint32_t c = 0; c < crate.constants.channels.size(); ++c) {
            if (const std::uint32_t place = record.places.of(crate.number, c);
                request.channels.contains(c) && !request.skipped.contains(c) &&
                (record.channels.empty() || record.channels.contains(place))) {
                outcome.channels[place] = {.sensor = crate.constants.channels[c].sensor};
            }
        }
    }
}

}  // namespace

Report pauseScan(const Procedure& procedure, const std::filesystem::path& database) {
    if (!procedure.hasScan()) {
        throw InputError(fmt::format("{} has no scan, and only a scan can be paused", procedure.name));
    }
    db::Database opened(database);
    const std::optional<std::uint32_t> run = runningProcedure(procedure.name, opened);
    if (!run) {
        throw InputError(fmt::format("no procedure {} is running with this database", procedure.name));
    }
    db::ProcedureLog(opened).setPaused(*run, true);
    return Report().add("run", *run).add("paused", true);
}

std::optional<Report> endPause(const Procedure& procedure, const std::filesystem::path& database) {
    db::Database opened(database);
    const std::optional<std::uint32_t> run = runningProcedure(procedure.name, opened);
    if (!run || !db::ProcedureLog(opened).isPaused(*run)) {
        return std::nullopt;
    }
    db::ProcedureLog(opened).setPaused(*run, false);
    return Report().add("run", *run).add("paused", false);
}

Report analyseScans(const ProcedureRequest& request, std::uint32_t run) {
    db::Database database(request.database);
    db::Catalogue catalogue(database);
    ProcedureOutcome outcome{.record = db::ProcedureLog(database).recordOf(run, {}),
                             .crate = "none: the stored runs were analysed again",
                             .emulated = catalogue.entryOf(run).emulated};
    db::ProcedureRecord& record = outcome.record;
    Procedure procedure = scansIn(record, request.procedure);
    procedure.name += "_again";
    db::requireWritableFolder(request.out);
    const std::vector<std::uint32_t> runs = db::ProcedureLog(database).runsOfScans(run);
    if (procedure.judgesChannels() && !runs.empty()) {
        chooseChannels(StoredRun(catalogue.firstFileOf(runs.front())).header, request, outcome);
    }
    record.channels.clear();
    std::ranges::transform(outcome.channels, std::inserter(record.channels, record.channels.end()),
                           [](const auto& own) { return own.first; });
    record.results.clear();
    record.stored.clear();

    db::Progress progress("analysing the scan's runs");
    for (const Step& step : procedure.steps) {
        std::vector<db::ScanPoint>& points = record.points.at(step.name);
        for (db::ScanPoint& point : points) {
            point.whole = {};
            point.channels.clear();
            if (point.run && step.scan->measure != nullptr) {
                progress.countOne(runs.size());
                step.scan->measure(
                    {catalogue.firstFileOf(*point.run), step.settingsAt(request.settings, point.settings),
                     request.database, record.channels},
                    point);
            }
        }
        if (step.judgesChannels) {
            record.results[step.name] =
                judgeScanChannels(step, points, Channels(record.channels.begin(), record.channels.end()));
        }
    }
    outcome.concludeScans(procedure);
    outcome.judgeChannels(procedure);
    outcome.settleVerdict();
    writeProcedureReport(procedure, request.out, outcome);
    return reportProcedure(procedure, outcome);
}

}  // namespace beambench::bench
