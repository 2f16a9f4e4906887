// A procedure from its start to its end: the checks before it, its steps, the teardown and the conclusion.

#include "bench/procedures/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/instruments/bias_requests.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/procedures/report.hpp"
#include "bench/procedures/step_sequence.hpp"
#include "bench/settings/crates.hpp"
#include "bench/support/log.hpp"
#include "db/io/file.hpp"

namespace beambench::bench {
namespace {

/// Throws InputError if a step needs a bias that nobody has given, or one beyond the limit.
void requireUsableBias(const Procedure& procedure, const TestStand& stand) {
    for (const Step& step : procedure.steps) {
        if (step.bias != true) {
            continue;
        }
        for (const std::vector<std::string>& point : step.points) {
            const Settings::Supply supply = step.settingsAt(stand.settings(), point).supply;
            try {
                requireAllowedBias(supply, stand.instruments().workingBias(supply));
            } catch (const InputError& error) {
                throw InputError(fmt::format("step {} of {}: {}", step.name, procedure.name, error.what()));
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
    Runner(const ProcedureRequest& request, Operator& person, TestStand& stand)
        : request_(request),
          stand_(stand),
          prompts_(person, stand.lab().needsOperator() || request.askOnEmulator),
          control_(stand, prompts_),
          journal_(request, stand),
          outcome_(journal_.outcome()) {}

    ProcedureOutcome run(AlarmBoard& board) {
        AlarmLog alarms(board, stand_.settings().alarms.command, request_.database, outcome_.record.run);
        SlowControl slow(stand_.instruments(), stand_.settings().slow, request_.database, outcome_.record.run,
                         alarms);
        TestStand::FoundBias found;
        const bool reachedEnd = attempt([&] {
            found = stand_.findBias();
            outcome_.warn(found.warning);
            takeSteps(request_, control_, journal_);
        });
        tearDown(reachedEnd ? found.heldVolts : std::nullopt);
        slow.stop();
        for (const db::Alarm& alarm : alarms.raised()) {
            outcome_.warnings.push_back(fmt::format("{}, alarm {}: {}", alarm.time, alarm.name, alarm.message));
        }
        conclude(reachedEnd);
        if (!outcome_.error.empty() && !wasAborted_) {
            alarms.set("procedure_failed", outcome_.error, "Fix the cause, and go on with --resume");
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

    /// Each part of the teardown is tried even if another fails, and the bias comes first. It goes back to
    /// `heldVolts`, if there is such a voltage and the teardown does not switch the bias off.
    void tearDown(std::optional<double> heldVolts) {
        const std::vector<Step>& steps = request_.procedure.teardown;
        const bool endsWithoutBias = std::ranges::count(steps, std::optional(false), &Step::bias) != 0;
        if (!heldVolts || endsWithoutBias || !attempt([&] { stand_.leaveBiasAt(heldVolts.value_or(0)); })) {
            attempt([&] { stand_.leaveBiasOff(); });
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
    Prompts prompts_;
    StandControl control_;
    ProcedureJournal journal_;
    ProcedureOutcome& outcome_;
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
        stand.emplace(crates, database, [&] {
            if (person.wantsToAbort()) {
                throw ProcedureAborted("the procedure was interrupted");
            }
        });
        requireUsableBias(request.procedure, *stand);
        runner.emplace(request, person, *stand);
    } catch (const std::exception&) {
        stand.reset();
        warnOfBiasLeftOn(request);
        throw;
    }
    return runner->run(board);
}

}  // namespace beambench::bench
