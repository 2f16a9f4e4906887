#include "bench/procedures/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "beambench/version.hpp"
#include "bench/instruments/bias_requests.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/procedures/judge.hpp"
#include "bench/procedures/report.hpp"
#include "bench/procedures/step_constants.hpp"
#include "bench/procedures/test_stand.hpp"
#include "bench/settings/crates.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/log.hpp"
#include "db/midas/run_files.hpp"

namespace beambench::bench {
namespace {

using db::Verdict;

class Aborted : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

void stopIfAsked(Operator& person) {
    if (person.wantsToAbort()) {
        throw Aborted("it was interrupted");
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
    Runner(const ProcedureRequest& request, Operator& person, db::Database& database, TestStand& stand)
        : request_(request),
          settings_(stand.crates().front().settings()),
          person_(person),
          database_(database),
          log_(database),
          stand_(stand),
          record_(outcome_.record) {
        for (const CrateUnderTest& tested : stand.crates()) {
            outcome_.crate += (outcome_.crate.empty() ? "" : ", ") + tested.digitizer().address();
            const std::vector<std::string> sensors =
                sensorsOf(tested.settings().calib, tested.settings().crate, tested.detector());
            for (std::uint32_t c = 0; c < sensors.size(); ++c) {
                parts_.push_back({.sensor = sensors[c], .input = tested.digitizer().inputOf(c)});
            }
        }
        // A real crate uses only real constants, but results that it gives with an emulated supply are marked.
        instruments::Supply* supply = stand.instruments().supply();
        const bool supplyIsEmulated = supply != nullptr && Instruments::isEmulated(*supply);
        outcome_.emulated = supplyIsEmulated || stand.cratesAreEmulated();
        if (supply != nullptr ? !supplyIsEmulated : stand.lab().needsOperator()) {
            requireGivenVolts();
        }
        std::ignore = beginSet("", settings_.calib, request.provenance, false,
                               0);  // refuses a bad time now, and not after an hour
        begin();
        for (const std::uint32_t place : record_.channels) {
            outcome_.channels[place] = parts_.at(place);
        }
    }

    ProcedureOutcome run(AlarmBoard& board) {
        std::optional<double> held;
        bool reachedEnd = false;
        AlarmLog alarms(board, settings_.alarms.command, request_.database, record_.run);
        SlowControl slow(stand_.instruments(), settings_, request_.database, record_.run, alarms);
        attempt([&] {
            if (stand_.bias() != nullptr) {
                const instruments::SupplyStatus status = stand_.instruments().supply()->status();
                held = status.on ? stand_.biasRecord().held() : std::nullopt;
                warn(BiasRecord::unattended(status, held));
            }
            restoreTrim();
            takeSteps();
            reachedEnd = true;
        });
        tearDown(reachedEnd ? held : std::nullopt);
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
    void warn(const std::string& warning) {
        if (!warning.empty()) {
            logWarning(outcome_.warnings.emplace_back(warning));
        }
    }

    /// Returns false if `work` threw.
    bool attempt(const std::function<void()>& work) {
        try {
            work();
            return true;
        } catch (const std::exception& error) {
            wasAborted_ = wasAborted_ || dynamic_cast<const Aborted*>(&error) != nullptr;
            logError(error.what());
            outcome_.error += fmt::format("{}{}", outcome_.error.empty() ? "" : "; ", error.what());
            return false;
        }
    }

    void requireGivenVolts() const {
        for (const Step& step : request_.procedure.steps) {
            for (const std::vector<std::string>& point : step.points) {
                if (step.bias == true) {
                    requireGivenBias(step.settingsAt(settings_, point).supply);
                }
            }
        }
    }

    [[nodiscard]] std::size_t indexOfCrate(std::uint32_t place) const {
        return place / record_.places.channelsInCrate;
    }
    [[nodiscard]] CrateUnderTest& crateAt(std::uint32_t place) { return stand_.crates().at(indexOfCrate(place)); }

    /// The codes that a resumed procedure has found are not yet constants, so no crate has been given them.
    void restoreTrim() {
        for (const Step& step : request_.procedure.steps) {
            if (step.measure == nullptr || !step.measure->keepsOffsets) {
                continue;
            }
            for (const auto& [place, result] : record_.results[step.name]) {
                if (const double code = lastValue(result, "offset_dac"); code >= 0 && code <= UINT16_MAX) {
                    crateAt(place).digitizer().setOffsets(
                        {{record_.places.channelAt(place), static_cast<std::uint16_t>(code)}});
                    crateAt(place).keepOffsets();
                }
            }
        }
    }

    void begin() {
        std::string definition = fmt::format("{}\nemulated: {}\ntag: {}\n", request_.procedure.text,
                                             outcome_.emulated, settings_.calib.tag);
        for (std::size_t place = 0; place < parts_.size(); ++place) {
            definition += fmt::format("{} {} {}\n", place, parts_[place].sensor, parts_[place].input);
        }
        const std::size_t crates = stand_.crates().size();
        const db::Places places{settings_.crate.number, static_cast<std::uint32_t>(crates),
                                static_cast<std::uint32_t>(parts_.size() / crates)};
        header_ = {.startedUnixNs = unixNowNs(),
                   .version = kVersion,
                   .source = "procedure",
                   .origin = outcome_.crate,
                   .emulated = outcome_.emulated,
                   .backend = "cpu",
                   .settings = listSettings(request_.settings),
                   .identity = db::freshIdentity()};
        const std::string& name = request_.procedure.name;
        const std::optional<db::ProcedureRecord> earlier = log_.unfinished(name, places);
        if (request_.resume && earlier) {
            if (earlier->definition != definition) {
                throw InputError(fmt::format(
                    "run {} cannot be resumed: its procedure, boards or sensors have changed", earlier->run));
            }
            claimRun(earlier->run);
            record_ = *earlier;
            header_.run = record_.run;
            outcome_.resumed = true;
            logInfo(fmt::format("resuming run {} after {} finished steps", record_.run, record_.stored.size()));
            return;
        }
        if (earlier || request_.resume) {
            logInfo(earlier
                        ? fmt::format("run {} of {} did not reach its end; --resume would have gone on with it",
                                      earlier->run, name)
                        : "there is nothing to resume, so it starts from the beginning");
        }
        std::set<std::uint32_t> chosen;
        for (std::uint32_t place = 0; place < parts_.size(); ++place) {
            if (request_.channels.contains(places.channelAt(place))) {
                chosen.insert(place);
            }
        }
        database_.connection().transact([&] {
            header_.run = database_.beginRun(header_, db::highestRunIn(request_.out));
            claimRun(header_.run);
            log_.begin(record_ = {header_.run, name, definition, chosen, places, header_.identity});
        });
    }

    /// Nobody may resume a procedure that is still running.
    void claimRun(std::uint32_t run) {
        running_.emplace(
            fmt::format("run {} in {}", run, std::filesystem::canonical(database_.connection().path()).string()),
            fmt::format("run {}", run));
    }

    /// Returns false if the operator skips it.
    bool ask(const std::string& request) {
        if (request.empty() || (!stand_.lab().needsOperator() && !request_.askOnEmulator)) {
            return true;
        }
        const Answer answer = person_.ask(request);
        if (answer == Answer::Abort) {
            throw Aborted("the operator aborted it");
        }
        return answer == Answer::Done;
    }

    void takeSteps() {
        const std::vector<Step>& steps = request_.procedure.steps;
        for (auto first = steps.begin(); first != steps.end();) {
            // Steps with the pulser that follow each other share each move of the cable.
            const auto last = first->needsCable()
                                  ? std::find_if_not(first, steps.end(), std::mem_fn(&Step::needsCable))
                                  : first + 1;
            const std::span group(std::exchange(first, last), last);
            if (std::ranges::all_of(group, [&](const Step& step) { return record_.stored.contains(step.name); })) {
                continue;
            }
            declined_.reset();
            for (const Step& step : group) {
                person_.follow(outcome_, step);
                logInfo(fmt::format("step {} of {}: {}", &step - steps.data() + 1, steps.size(), step.name));
                if (!ask(step.prompt)) {
                    leaveOut(step, pending(step), "skipped by the operator");
                }
            }
            if (group.front().needsCable()) {
                takeWithCable(group);
            } else {
                take(group.front(), pending(group.front()));
            }
            for (const Step& step : group) {
                finish(step);
            }
            for (const Step& step : group) {
                if (step.stopOnFail && std::ranges::any_of(record_.results[step.name], [](const auto& r) {
                        return r.second.verdict == Verdict::Fail;
                    })) {
                    return;
                }
            }
        }
    }

    void store(const Step& step, const db::ChannelResults& results) {
        log_.addResults(record_, step.name, results);
        record_.results[step.name].insert(results.begin(), results.end());
        person_.follow(outcome_, step);
    }

    void leaveOut(const Step& step, const Channels& channels, const std::string& why) {
        db::ChannelResults results;
        for (const std::uint32_t c : channels) {
            results[c] = {Verdict::NotTested, why};
        }
        if (!results.empty()) {
            store(step, results);
        }
    }

    /// The channels in `among` that have yet to take a step. Those that may not take it are recorded as not
    /// tested.
    Channels pending(const Step& step, const std::optional<std::uint32_t>& among = std::nullopt) {
        Channels channels;
        for (const std::uint32_t c : record_.channels) {
            if (step.measure == nullptr || c != among.value_or(c) || record_.results[step.name].contains(c)) {
                continue;
            }
            const Step* blocker = std::find_if(request_.procedure.steps.data(), &step, [&](const Step& earlier) {
                const db::ChannelResults& results = record_.results[earlier.name];
                return earlier.blocking && results.contains(c) && results.at(c).verdict == Verdict::Fail;
            });
            if (request_.skipped.contains(record_.places.channelAt(c)) || blocker != &step) {
                leaveOut(step, {c}, blocker != &step ? "it failed " + blocker->name : "skipped by the operator");
            } else {
                channels.push_back(c);
            }
        }
        return channels;
    }

    /// Returns false if the operator skips it.
    bool moveCableTo(std::uint32_t place) {
        if (!cableAt_) {
            stand_.biasOff();
            byHand_ = 0;  // the prompt asks for the bias to be off
        }
        const bool connected = ask(fmt::format(
            "Connect the pulser to the cable of sensor {} ({}), in the sensor's place{}", parts_[place].sensor,
            record_.places.nameOf(place), stand_.bias() != nullptr ? "" : ", with the bias off"));
        if (cableAt_ && indexOfCrate(*cableAt_) != indexOfCrate(place)) {
            takeCableOff();
        }
        cableAt_ = place;
        stand_.lab().pulserIsOn(indexOfCrate(place), record_.places.channelAt(place));
        return connected;
    }

    void takeWithCable(std::span<const Step> steps) {
        const bool hasPulser = stand_.instruments().pulser() != nullptr;
        for (const std::uint32_t place : record_.channels) {
            std::optional<bool> connected;
            for (const Step& step : steps) {
                const Channels own = pending(step, place);
                if (!own.empty() && !connected && hasPulser) {
                    connected = moveCableTo(place);
                }
                if (connected == true) {
                    take(step, own);
                } else {
                    leaveOut(step, own, hasPulser ? "skipped by the operator" : "no pulser");
                }
            }
            stand_.stopPulser();
        }
        if (cableAt_) {
            takeCableOff();
            ask("Take the pulser off, and connect every sensor again");
        }
    }

    void takeCableOff() {
        if (const std::optional<std::uint32_t> place = std::exchange(cableAt_, std::nullopt)) {
            stand_.lab().pulserIsOn(indexOfCrate(*place), std::nullopt);
        }
    }

    /// Without a supply under our control, the operator is asked for each change.
    void askForBias(double volts) {
        if (stand_.bias() != nullptr || byHand_ == volts) {
            return;
        }
        if (declined_ == volts || !ask(volts == 0 ? "Ramp the bias down, and switch it off"
                                                  : fmt::format("Ramp the bias to {} V", volts))) {
            declined_ = volts;
            throw NotAvailable("the operator did not set the bias");
        }
        byHand_ = volts;
    }

    void prepare(const Step& step, const Settings& at) {
        if (step.bias) {
            askForBias(*step.bias ? at.supply.biasVolts() : 0);
            if (*step.bias) {
                stand_.biasOn(at.supply);
            } else {
                stand_.biasOff();
            }
        }
        if (at.procedure.offsetDac < 0) {
            return;
        }
        for (CrateUnderTest& tested : stand_.crates()) {
            OffsetCodes codes = tested.digitizer().offsets();
            std::ranges::for_each(
                codes, [&](auto& entry) { entry.second = static_cast<std::uint16_t>(at.procedure.offsetDac); });
            tested.digitizer().setOffsets(codes);
        }
    }

    /// One point of a step, crate after crate.
    Observations observe(const Step& step, std::span<const std::string> point, const Channels& places) {
        Observations all;
        for (CrateUnderTest& tested : stand_.crates()) {
            const std::uint32_t crate = tested.settings().crate.number;
            Channels own;
            for (const std::uint32_t place : places) {
                if (record_.places.crateAt(place) == crate) {
                    own.push_back(record_.places.channelAt(place));
                }
            }
            if (!own.empty()) {
                for (auto& [c, observation] :
                     step.measure->take(tested, step.settingsAt(tested.settings(), point), own)) {
                    all[record_.places.of(crate, c)] = std::move(observation);
                }
                if (step.measure->keepsOffsets) {
                    tested.keepOffsets();
                }
            }
            tested.restoreOffsets();
        }
        return all;
    }

    db::ChannelResults measure(const Step& step, const Channels& channels) {
        if (step.sweeps("supply.") && stand_.bias() == nullptr) {
            throw NotAvailable("no supply");
        }
        std::vector<Observations> observed;
        for (const std::vector<std::string>& point : step.points) {
            const std::vector<Step>& steps = request_.procedure.steps;
            progress_.set(static_cast<double>(&step - steps.data()) +
                              (static_cast<double>(observed.size()) / static_cast<double>(step.points.size())),
                          steps.size());
            prepare(step, step.settingsAt(settings_, point));
            observed.push_back(observe(step, point, channels));
        }
        db::ChannelResults results;
        for (const std::uint32_t c : channels) {
            std::vector<const Observation*> own;
            std::ranges::transform(observed, std::back_inserter(own), [&](const Observations& all) {
                return all.contains(c) ? &all.at(c) : nullptr;
            });
            results[c] = judge(step, own);
        }
        return results;
    }

    void take(const Step& step, Channels channels) {
        if (step.measure == nullptr) {
            prepare(step, step.settingsAt(settings_, {}));
        }
        for (std::uint64_t retry = 0; !channels.empty(); ++retry) {
            try {
                db::ChannelResults results = measure(step, channels);
                std::erase_if(results, [&](const auto& r) {
                    return r.second.verdict == Verdict::Fail && retry < step.retries;
                });
                store(step, results);
                std::erase_if(channels, [&](std::uint32_t c) { return results.contains(c); });
            } catch (const NotAvailable& missing) {
                leaveOut(step, std::exchange(channels, {}), missing.what());
            } catch (const DeviceError& error) {
                if (retry >= step.retries) {
                    throw;
                }
                warn(fmt::format("{} is tried again: {}", step.name, error.what()));
            }
        }
    }

    void finish(const Step& step) {
        if (record_.stored.try_emplace(step.name).second) {
            log_.finishStep(record_.run, step.name, {});
        }
    }

    /// Only now is it known which channels have failed. The constants and the fact that the procedure has reached
    /// its end are stored together, or not at all.
    void storeConstants() {
        std::map<std::string, std::vector<std::int64_t>> stored = record_.stored;
        const db::CalibrationSet blank =
            beginSet("", settings_.calib, request_.provenance, outcome_.emulated, header_.startedUnixNs);
        database_.connection().transact([&] {
            for (const Step& step : request_.procedure.steps) {
                if (const auto sets = stored.find(step.name); sets != stored.end() && sets->second.empty()) {
                    for (const db::CalibrationSet& set : constantsOf(step, outcome_, blank)) {
                        sets->second.push_back(db::Calibrations(database_).add(set));
                    }
                    log_.finishStep(record_.run, step.name, sets->second);
                }
            }
            log_.end(record_.run, outcome_.verdict, true, {});
        });
        record_.stored = stored;
    }

    /// Each part of the teardown is tried even if another fails, and the bias comes first.
    void tearDown(std::optional<double> held) {
        const std::vector<Step>& steps = request_.procedure.teardown;
        Bias* bias = stand_.bias();
        const bool restored = bias != nullptr && held &&
                              std::ranges::count(steps, std::optional(false), &Step::bias) == 0 && attempt([&] {
                                  stand_.biasRecord().remember(settings_.supply, std::nullopt);
                                  bias->rampTo(*held, [&] { stopIfAsked(person_); });
                                  stand_.biasRecord().remember(settings_.supply, held);
                              });
        if (bias != nullptr && !restored) {
            attempt([&] {
                bias->rampDown();
                stand_.biasRecord().forget();
            });
        }
        if (byHand_.value_or(0) != 0) {
            warn(fmt::format("the bias was set by hand, and is still at {} V", byHand_.value_or(0)));
        }
        attempt([&] { stand_.stopPulser(); });
        attempt([&] { takeCableOff(); });
        for (CrateUnderTest& tested : stand_.crates()) {
            attempt([&] { tested.restoreOffsets(); });
        }
        for (const Step& step : steps) {
            attempt([&] {
                prepare(step, step.settingsAt(settings_, {}));
                if (!step.prompt.empty()) {
                    logInfo("teardown: " + step.prompt);
                }
                if (!person_.wantsToAbort()) {
                    ask(step.prompt);
                }
            });
        }
    }

    void settleVerdict() {
        const auto any = [&](Verdict verdict) {
            return std::ranges::any_of(outcome_.channels,
                                       [&](const auto& entry) { return entry.second.verdict == verdict; });
        };
        outcome_.verdict = any(Verdict::Fail)
                               ? "fail"
                               : (any(Verdict::NotTested) || !outcome_.error.empty() ? "incomplete" : "pass");
    }

    void conclude(bool reachedEnd) {
        for (const std::uint32_t place : record_.channels) {
            ChannelVerdict& own = outcome_.channels[place] = summarize(request_.procedure, record_, place);
            own.sensor = parts_.at(place).sensor;
            own.input = parts_.at(place).input;
        }
        settleVerdict();
        const bool isWhole = reachedEnd && attempt([&] { storeConstants(); });
        settleVerdict();
        attempt([&] { writeProcedureReport(request_.procedure, request_.out, outcome_); });
        settleVerdict();
        attempt([&] {
            database_.connection().transact([&] {
                log_.end(record_.run, outcome_.verdict, isWhole, outcome_.report);
                database_.endRun(header_, settings_.crate.number, {.error = outcome_.error});
            });
        });
        settleVerdict();
        if (const std::string name = isWhole ? person_.signOff(outcome_.verdict) : ""; !name.empty()) {
            attempt([&] {
                signOffProcedure(database_, record_.run, name);
                outcome_.signedOffBy = name;
            });
        }
    }

    const ProcedureRequest& request_;
    const Settings& settings_;
    Operator& person_;
    db::Database& database_;
    db::ProcedureLog log_;
    TestStand& stand_;
    std::vector<ChannelVerdict> parts_;  ///< the sensor and the input at each place
    std::optional<Claim> running_;
    std::optional<std::uint32_t> cableAt_;  ///< the place that the pulser is connected to
    bool wasAborted_ = false;
    std::optional<double> byHand_;    ///< the bias that the operator last set
    std::optional<double> declined_;  ///< a bias that the operator declined to set in this step
    db::RunHeader header_;
    ProcedureOutcome outcome_;
    db::ProcedureRecord& record_;
    db::Progress progress_{"the procedure's steps"};
};

}  // namespace

ProcedureOutcome runProcedure(const ProcedureRequest& request, Operator& person, AlarmBoard& board) {
    const std::vector<Settings> crates = eachCrate(request.settings, request.crate);
    db::Database database(request.database);
    db::requireWritableFolder(request.out);
    std::optional<TestStand> stand;
    std::optional<Runner> runner;
    try {
        stand.emplace(crates, database, [&] { stopIfAsked(person); });
        runner.emplace(request, person, database, *stand);
    } catch (const std::exception&) {
        stand.reset();
        warnOfBiasLeftOn(request);
        throw;
    }
    return runner->run(board);
}

}  // namespace beambench::bench
