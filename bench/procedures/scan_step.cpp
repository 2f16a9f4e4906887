#include "bench/procedures/scan_step.hpp"

#include <fmt/format.h>

#include <thread>

#include "bench/procedures/point_run.hpp"
#include "bench/procedures/report.hpp"
#include "bench/procedures/scan_report.hpp"
#include "bench/support/log.hpp"
#include "bench/support/moments.hpp"
#include "boards/detector/random.hpp"
#include "db/sqlite/catalogue.hpp"

namespace beambench::bench {
namespace {

class Scan {
public:
    Scan(const Step& step, const Channels& places, const StepContext& context,
         const std::function<void(double)>& showProgress)
        : step_(step),
          places_(places.begin(), places.end()),
          context_(context),
          stand_(context.control.stand()),
          outcome_(context.journal.outcome()),
          points_(outcome_.record.points[step.name]),
          showProgress_(showProgress) {}

    void takeAll() {
        while (points_.size() < step_.points.size()) {
            waitWhilePaused();
            const Clock::time_point began = Clock::now();
            const db::ScanPoint point = takePoint();
            context_.journal.addPoint(step_, point);
            if (point.wasTaken()) {
                // The first point also ramps the bias up, so it counts only until there is a second.
                pointSeconds_ = ++pointsTimed_ == 2 ? Moments() : pointSeconds_;
                pointSeconds_.add(Seconds(Clock::now() - began).count());
            }
            show(0);
            logInfo(describePoint(step_, points_, outcome_.scans.at(step_.name).secondsLeft));
            renewReport();
        }
        enterInLogbook(step_, outcome_, stand_.database());
    }

private:
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;

    [[nodiscard]] const SweepPoint& settingsOfPoint() const { return step_.points.at(points_.size()); }

    /// Renews the time left and the pause, and shows them. `share` is how much of the present point is done.
    void show(double share) {
        if (const std::optional<Answer> wish = context_.control.prompts().person().takePauseWish()) {
            context_.journal.setPaused(wish == Answer::Pause);
        }
        ScanOutcome& scan = outcome_.scans.at(step_.name);
        const double done = static_cast<double>(points_.size()) + std::min(share, 1.0);
        const auto all = static_cast<double>(step_.points.size());
        scan.paused = context_.journal.isPaused();
        scan.secondsLeft =
            pointSeconds_.count() > 0 ? std::optional((all - done) * pointSeconds_.mean()) : std::nullopt;
        showProgress_(done / all);
        context_.control.prompts().person().follow(outcome_, step_);
        nextShow_ = Clock::now() + std::chrono::milliseconds(500);
    }

    void meanwhile(double share) {
        stand_.watch();
        if (Clock::now() >= nextShow_) {
            show(share);
        }
    }

    void waitWhilePaused() {
        show(0);
        if (!outcome_.scans.at(step_.name).paused) {
            return;
        }
        logInfo(fmt::format("the scan is paused before point {}; `beambench procedure {} --resume` lets it go on",
                            points_.size() + 1, outcome_.record.name));
        while (outcome_.scans.at(step_.name).paused) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            meanwhile(0);
        }
        logInfo("the scan goes on");
    }

    /// Takes the next point, and again if a device fails or its run loses data, as often as the step allows.
    db::ScanPoint takePoint() {
        for (std::uint64_t retry = 0;; ++retry) {
            db::ScanPoint point{.settings = settingsOfPoint()};
            const bool isLastTry = retry == step_.retries;
            try {
                attempt(point, retry, isLastTry);
                if (point.flaw.empty() || isLastTry) {
                    return point;
                }
            } catch (const NotAvailable& missing) {
                return {.settings = point.settings, .flaw = missing.what()};
            } catch (const DeviceError& error) {
                point.flaw = error.what();
                if (isLastTry) {
                    disown(point);
                    throw;
                }
            } catch (const std::exception& error) {
                point.flaw = error.what();
                disown(point);
                throw;
            }
            disown(point);
            outcome_.warn(
                fmt::format("point {} of {} is taken again: {}", points_.size() + 1, step_.name, point.flaw));
        }
    }

    void attempt(db::ScanPoint& point, std::uint64_t retry, bool isLastTry) {
        if ((step_.sweeps("supply.") || !step_.takesRuns()) && !stand_.hasSupply()) {
            throw NotAvailable("no supply");
        }
        context_.control.prepare(step_, point.settings);
        const std::optional<TakenRun> run = takeData(point, retry);
        if (!run) {
            return;
        }
        point.conditions.insert(run->conditions.begin(), run->conditions.end());
        point.flaw = run->damage;
        for (const std::string& alarm : run->alarms) {
            outcome_.warnings.push_back(fmt::format("run {}, alarm {}", run->number, alarm));
        }
        if (step_.scan->measure != nullptr && (point.flaw.empty() || isLastTry)) {
            const ProcedureRequest& request = context_.request;
            step_.scan->measure(
                {run->file, step_.settingsAt(request.settings, point.settings), request.database, places_}, point);
        }
    }

    /// Reads the instruments, and takes the point's run if it has one. That run has a slow control of its own.
    std::optional<TakenRun> takeData(db::ScanPoint& point, std::uint64_t retry) {
        const SlowControl::Suspension meanwhile(context_.slow);
        InstrumentReader::Poll found = stand_.readInstruments();
        stand_.watch(true);
        for (const auto& [axis, mm] : context_.control.stage().positionsByHand()) {
            found.stageMm[axis] = point.conditions[fmt::format("stage_{}_mm", axis)] = mm;
        }
        for (const db::Reading& reading : found.readings) {
            point.conditions[reading.name] = reading.value;
        }
        // A point must know what its step has changed.
        std::vector<std::string> needed{"supply"};
        for (const std::string& axis : step_.sectionsChanged("stage")) {
            needed.push_back("stage_" + axis);
        }
        for (const std::string& name : needed) {
            if (!found.problems[name].empty()) {
                throw DeviceError(found.problems[name]);
            }
        }
        if (!step_.takesRuns()) {
            return std::nullopt;
        }
        return takeRun(point, retry, {stand_.instruments(), found.conditions, found.stageMm});
    }

    TakenRun takeRun(db::ScanPoint& point, std::uint64_t retry, const Run::Loan& loan) {
        Settings settings = settingsOfRun(context_.request, step_, point.settings);
        if (!step_.sweeps("beam.seed=")) {
            // Each run needs particles of its own.
            const auto stepIndex = static_cast<std::uint64_t>(&step_ - context_.request.procedure.steps.data());
            emulator::Random random(static_cast<std::uint64_t>(settings.seed), emulator::Purpose::Beam,
                                    {stepIndex, points_.size(), retry});
            settings.seed = static_cast<std::int64_t>(random.bits() >> 1);
        }
        const PointHooks hooks{.begun =
                                   [&](std::uint32_t run) {
                                       point.run = run;
                                       comment(run,
                                               fmt::format("Point {} of {} of the scan {} in run {}. {}",
                                                           points_.size() + 1, step_.points.size(), step_.name,
                                                           outcome_.record.run, fmt::join(point.settings, " ")));
                                   },
                               .meanwhile = [this](double share) { meanwhile(share); }};
        stand_.lendCrates();
        stand_.lab().needBeam(true);
        TakenRun run = takePointRun(settings, loan, context_.request, context_.board, hooks);
        stand_.lab().needBeam(false);
        return run;
    }

    void comment(std::uint32_t run, std::string text) {
        text.resize(std::min(text.size(), db::Catalogue::kLongestComment));
        db::Catalogue(stand_.database()).comment(run, loginName(), text);
    }

    /// Notes in the catalogue that the scan does not use a point's run.
    void disown(const db::ScanPoint& point) {
        try {
            if (point.run) {
                comment(*point.run, "The scan does not use this run: " + point.flaw);
            }
        } catch (const std::exception& error) {
            logWarning(error.what());
        }
    }

    /// A long report is written less often, so that it takes at most a tenth of the time.
    void renewReport() {
        if (const Clock::time_point began = Clock::now(); began >= nextReport_) {
            const bool isFirst = outcome_.report.empty();
            writeProcedureReport(context_.request.procedure, context_.request.out, outcome_);
            nextReport_ = began + (10 * (Clock::now() - began));
            if (isFirst) {
                logInfo("the report grows with each point: " + outcome_.report.string());
            }
        }
    }

    const Step& step_;
    std::set<std::uint32_t> places_;
    const StepContext& context_;
    TestStand& stand_;
    ProcedureOutcome& outcome_;
    const std::vector<db::ScanPoint>& points_;
    const std::function<void(double)>& showProgress_;
    std::size_t pointsTimed_ = 0;
    Moments pointSeconds_;
    Clock::time_point nextShow_;
    Clock::time_point nextReport_;
};

}  // namespace

void takeScan(const Step& step, const Channels& places, const StepContext& context,
              const std::function<void(double share)>& showProgress) {
    Scan(step, places, context, showProgress).takeAll();
}

}  // namespace beambench::bench
