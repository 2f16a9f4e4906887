// A procedure from its start to its end: the checks before it, its steps, the teardown and the conclusion.

#include "bench/procedures/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/instruments/bias_requests.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/procedures/point_run.hpp"
#include "bench/procedures/report.hpp"
#include "bench/procedures/step_sequence.hpp"
#include "bench/settings/crates.hpp"
#include "bench/support/log.hpp"
#include "db/io/file.hpp"

namespace beambench::bench {
namespace {

/// Throws InputError if a point needs a bias or a position that nobody has given or that is beyond a limit, or a
/// run that cannot be taken.
void requireUsablePoints(const ProcedureRequest& request, const TestStand& stand) {
    for (const Step& step : request.procedure.steps) {
        for (const SweepPoint& point : step.points) {
            try {
                const Settings at = step.settingsAt(stand.settings(), point);
                if (step.bias == true) {
                    requireAllowedBias(at.supply, stand.instruments().workingBias(at.supply));
                }
                for (const std::string& axis : step.sectionsChanged("stage")) {
                    std::ignore = targetOf(axis, at, stand);
                }
                if (step.takesRuns()) {
                    std::ignore = settingsOfRun(request, step, point);
                }
            } catch (const InputError& error) {
                throw InputError(
                    fmt::format("step {} of {}: {}", step.name, request.procedure.name, error.what()));
            }
        }
    }
}

/// For a procedure that cannot begin, and so has no teardown.
void warnOfBiasLeftOn(const ProcedureRequest& request) {
    try {
        const BiasReport bias = readBias(request.settings, request.database);
        if (!bias.error.empty()) {
            throw DeviceError(bias.error);
        }
        if (!bias.warning.empty()) {
            logWarning(bias.warning);
        }
    } catch (const InputError&) {
        return;  // there is no supply
    } catch (const std::exception& error) {
        logWarning(fmt::format("whether the bias is on is not known: {}", error.what()));
    }
}

class Runner {
public:
    Runner(const ProcedureRequest& request, Operator& person, TestStand& stand, AlarmBoard& board)
        : request_(request),
          stand_(stand),
          board_(board),
          prompts_(person, stand.lab().needsOperator() || request.askOnEmulator),
          journal_(request, stand),
          outcome_(journal_.outcome()),
          alarms_(board, stand.settings().alarms.command, request.database, outcome_.record.run),
          slow_(stand.instruments(), stand.settings().slow, request.database, outcome_.record.run, alarms_),
          control_(stand, prompts_, alarms_, slow_) {}

    ProcedureOutcome run() {
        const bool reachedEnd = attempt([&] {
            for (auto& [name, supply] : stand_.supplies()) {
                outcome_.warn(supply.noteState());
            }
            takeSteps({request_, control_, journal_, board_, slow_});
            control_.stage().moveBack();
        });
        tearDown(reachedEnd);
        slow_.stop();
        for (const db::Alarm& alarm : alarms_.raised()) {
            outcome_.warnings.push_back(fmt::format("{}, alarm {}: {}", alarm.time, alarm.name, alarm.message));
        }
        conclude(reachedEnd);
        if (!outcome_.error.empty() && !wasAborted_) {
            alarms_.set("procedure_failed", outcome_.error, "Fix the cause, and go on with --resume");
        }
        return outcome_;
    }

private:
    /// If `work` throws, the error goes into the outcome, and this returns false.
    bool attempt(const std::function<void()>& work) {
        try {
            work();
            return true;
        } catch (const std::exception& error) {
            wasAborted_ = wasAborted_ || dynamic_cast<const ProcedureAborted*>(&error) != nullptr;
            logError(error.what());
            outcome_.error += fmt::format("{}{}", outcome_.error.empty() ? "" : "; ", error.what());
            return false;
        }
    }

    /// Each part of the teardown is tried even if another fails, and the bias comes first. Only after a procedure
    /// that has reached its end does a supply go back to the voltage that a user had set.
    void tearDown(bool reachedEnd) {
        const std::vector<Step>& steps = request_.procedure.teardown;
        const bool keepsBias = reachedEnd && std::ranges::count(steps, std::optional(false), &Step::bias) == 0;
        for (auto& entry : stand_.supplies()) {
            bool isKept = false;
            attempt([&] { isKept = keepsBias && entry.second.leaveAsFound(stand_.abortCheck()); });
            if (!isKept) {
                attempt([&] { entry.second.leaveOff(); });
            }
        }
        attempt([&] { stand_.stopPulser(); });
        attempt([&] { control_.takeCableOff(); });
        for (const CrateUnderTest& tested : stand_.crates()) {
            attempt([&] { tested.restoreOffsets(); });
        }
        for (const Step& step : steps) {
            attempt([&] { takeTeardownStep(step); });
        }
        if (control_.voltsSetByHand() != 0) {
            outcome_.warn(
                fmt::format("the bias was set by hand, and is still at {} V", control_.voltsSetByHand()));
        }
    }

    void takeTeardownStep(const Step& step) {
        control_.prepare(step);
        if (!step.prompt.empty()) {
            logInfo("teardown: " + step.prompt);
        }
        if (!prompts_.person().wantsToAbort()) {
            prompts_.confirm(step.prompt);
        }
    }

    /// A failure to store or to report makes a pass incomplete, so the verdict is settled again after each.
    void conclude(bool reachedEnd) {
        outcome_.judgeChannels(request_.procedure);
        outcome_.settleVerdict();
        const bool isWhole = reachedEnd && attempt([&] { journal_.storeConstants(); });
        outcome_.settleVerdict();
        attempt([&] { writeProcedureReport(request_.procedure, request_.out, outcome_); });
        outcome_.settleVerdict();
        attempt([&] { journal_.end(isWhole); });
        outcome_.settleVerdict();
        if (const std::string name = isWhole ? prompts_.person().signOff(outcome_.verdict) : ""; !name.empty()) {
            attempt([&] {
                signOffProcedure(stand_.database(), outcome_.record.run, name);
                outcome_.signedOffBy = name;
            });
        }
    }

    const ProcedureRequest& request_;
    TestStand& stand_;
    AlarmBoard& board_;
    Prompts prompts_;
    ProcedureJournal journal_;
    ProcedureOutcome& outcome_;
    AlarmLog alarms_;
    SlowControl slow_;
    StandControl control_;
    bool wasAborted_ = false;
};

}  // namespace

ProcedureOutcome runProcedure(const ProcedureRequest& request, Operator& person, AlarmBoard& board) {
    const std::vector<Settings> crates = eachCrate(request.settings, request.crate);
    db::Database database(request.database);
    db::requireWritableFolder(request.out);
    std::optional<TestStand> stand;
    std::optional<Runner> runner;
    try {
        stand.emplace(crates, request.procedure, database, [&] {
            if (person.wantsToAbort()) {
                throw ProcedureAborted("the procedure was interrupted");
            }
        });
        requireUsablePoints(request, *stand);
        runner.emplace(request, person, *stand, board);
    } catch (const std::exception&) {
        stand.reset();
        warnOfBiasLeftOn(request);
        throw;
    }
    return runner->run();
}

}  // namespace beambench::bench
