#include "bench/procedures/point_run.hpp"

#include <fmt/core.h>

#include "bench/procedures/beam_clock.hpp"
#include "bench/scans/step_histogram.hpp"
#include "bench/settings/crates.hpp"

namespace beambench::bench {
namespace {

db::Quantities conditionsOf(const RunStatus& status, const BeamClock& clock) {
    const auto events = static_cast<double>(status.fills.written);
    db::Quantities all{{"events", events},
                       {"seconds", clock.seconds()},
                       {"rate", clock.rate()},
                       {"rate_error", clock.rate() / std::sqrt(clock.rate() * clock.seconds())}};
    for (const char* name : {"islands", "peaks"}) {
        all[fmt::format("{}_per_event", name)] = static_cast<double>(status.count(name)) / events;
    }
    return all;
}

}  // namespace

Settings settingsOfRun(const ProcedureRequest& request, const Step& step, const SweepPoint& point) {
    Settings settings = request.settings;
    if (request.crate) {
        settings = eachCrate(settings, request.crate).front();
        settings.experiment = {.gpus = settings.experiment.gpus};
    }
    // The step's histogram is counted afterwards, so that a change of it can be applied to the same runs.
    Step own{.assignments = step.assignments};
    std::erase_if(own.assignments,
                  [](const std::string& assignment) { return assignment.starts_with(kStepHistogram); });
    settings = own.settingsAt(settings, point);
    if (settings.experiment.crates > 1 && settings.trigger.source != Settings::Trigger().source) {
        throw InputError(
            "its runs need a trigger that several crates cannot share: choose one crate with --crate");
    }
    return settings;
}

TakenRun takePointRun(const Settings& settings, const Run::Loan& loan, const ProcedureRequest& request,
                      AlarmBoard& board, const PointHooks& hooks) {
    const Settings::Procedure& ends = settings.procedure;
    const RunRequest wanted{
        .setup = {.backend = request.backend, .out = request.out, .database = request.database},
        .fills = ends.runEvents > 0 ? std::optional(ends.runEvents) : std::nullopt};
    FirstError error;
    const auto isCancelled = [&] { return error.get() || !error.attempt([&] { hooks.meanwhile(0); }); };
    const LiveFills liveFills = request.showRun ? LiveFills::On : LiveFills::Off;
    std::unique_ptr<Run> run;
    if (!error.attempt(
            [&] { run = std::make_unique<Run>(settings, loan, wanted, liveFills, board, isCancelled); })) {
        std::rethrow_exception(error.get());
    }
    RunStatus status = run->look();
    error.attempt([&] { hooks.begun(status.header.run); });
    BeamClock clock;
    for (bool hasEnded = false; !hasEnded;) {
        hasEnded = run->waitFor(std::chrono::milliseconds(20));
        status = run->look();
        if (request.showRun) {
            error.attempt([&] { request.showRun(*run, status, hasEnded); });
        }
        clock.look(status.seconds, status.fills.triggered);
        const double ofTime = ends.runSeconds > 0 ? clock.seconds() / ends.runSeconds : 0;
        const double ofEvents =
            ends.runEvents > 0 ? static_cast<double>(status.fills.triggered) / static_cast<double>(ends.runEvents)
                               : 0;
        if (error.get() || !error.attempt([&] { hooks.meanwhile(std::max(ofTime, ofEvents)); }) || ofTime >= 1) {
            run->fragments().stop();
        }
    }
    error.attempt([&] { run->finish(); });
    if (const std::exception_ptr first = error.get()) {
        std::rethrow_exception(first);
    }
    TakenRun taken{status.header.run, status.files.front(), conditionsOf(status, clock), "", status.alarms};
    if (status.lostData()) {
        taken.damage = fmt::format("run {} has {} lost and {} damaged events", taken.number, status.fills.lost,
                                   status.fills.damaged + status.source.otherEventsDamaged);
    }
    return taken;
}

}  // namespace beambench::bench
