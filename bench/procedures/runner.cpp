#include "bench/procedures/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "beambench/version.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/log.hpp"
#include "bench/pipeline/host_clock.hpp"
#include "bench/procedures/judge.hpp"
#include "bench/procedures/report.hpp"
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
void warnOfBiasLeftOn(const ProcedureRequest& request, db::Database& database) {
    try {
        const Rack rack(request.settings, request.database);
        if (rack.supply() != nullptr) {
            const std::string warning =
                Bias(rack, request.settings.supply, database).unattended(rack.supply()->status());
            if (!warning.empty()) {
                logWarning(warning);
            }
        }
    } catch (const std::exception& error) {
        logWarning(fmt::format("whether the bias is on is not known: {}", error.what()));
    }
}

class Runner {
public:
    Runner(const ProcedureRequest& request, Operator& person, db::Database& database, Station& station)
        : request_(request),
          settings_(request.settings),
          person_(person),
          database_(database),
          log_(database),
          station_(station),
          sensors_(sensorsOf(settings_, station.subject())),
          record_(outcome_.record) {
        outcome_.crate = station.origin();
        // A real crate keeps to real constants, but what it gives with an emulated supply is marked.
        instruments::Supply* supply = station.rack().supply();
        outcome_.emulated = (supply != nullptr && Rack::isEmulated(supply->scpi())) || station.crateIsEmulated();
        std::ignore = beginSet("", settings_, request.provenance, false,
                               0);  // refuses a bad time now, and not after an hour
        begin();
        for (const std::uint32_t c : record_.channels) {
            outcome_.channels[c] = {.sensor = sensors_.at(c), .input = station_.input(c)};
        }
    }

    ProcedureOutcome run() {
        Bias* bias = station_.bias();
        std::optional<double> held;
        bool reachedEnd = false;
        SlowControl slow(station_.rack(), settings_, request_.database, record_.run);
        attempt([&] {
            if (bias != nullptr) {
                warn(bias->unattended(station_.rack().supply()->status()));
                held = station_.rack().supply()->status().on ? bias->held() : std::nullopt;
                bias->hold(std::nullopt);
            }
            takeSteps();
            reachedEnd = true;
        });
        tearDown(reachedEnd ? held : std::nullopt);
        slow.stop();
        for (const db::Alarm& alarm : slow.status().alarms) {
            outcome_.warnings.push_back(fmt::format("{}, alarm {}: {}", alarm.time, alarm.name, alarm.message));
        }
        conclude(reachedEnd);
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
            logError(error.what());
            outcome_.error += fmt::format("{}{}", outcome_.error.empty() ? "" : "; ", error.what());
            return false;
        }
    }

    void begin() {
        std::string definition = fmt::format("{}\nemulated: {}\ntag: {}\n", request_.procedure.text,
                                             outcome_.emulated, settings_.calib.tag);
        for (std::uint32_t c = 0; c < sensors_.size(); ++c) {
            definition += fmt::format("{} {} {}\n", c, sensors_[c], station_.input(c));
        }
        header_ = {.startedUnixNs = unixNowNs(),
                   .version = kVersion,
                   .source = "procedure",
                   .origin = outcome_.crate,
                   .emulated = outcome_.emulated,
                   .backend = "cpu",
                   .settings = listSettings(settings_)};
        const std::string& name = request_.procedure.name;
        const std::optional<db::ProcedureRecord> earlier = log_.unfinished(name);
        if (request_.resume && earlier) {
            if (earlier->definition != definition) {
                throw InputError(fmt::format(
                    "run {} cannot be resumed: its procedure, boards or sensors have changed", earlier->run));
            }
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
        database_.connection().transact([&] {
            header_.run = database_.beginRun(header_, db::highestRunIn(request_.out));
            log_.begin(record_ = {header_.run, name, definition, request_.channels});
        });
    }

    /// Returns false if the operator skips it.
    bool ask(const std::string& request) {
        if (request.empty() || (station_.crateIsEmulated() && !request_.askOnEmulator)) {
            return true;
        }
        const Answer answer = person_.ask(request);
        return answer == Answer::Abort ? throw Aborted("the operator aborted it") : answer == Answer::Done;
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
            group.front().needsCable() ? takeWithCable(group) : take(group.front(), pending(group.front()));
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
        log_.addResults(record_.run, step.name, results);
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

    /// The channels that have yet to take a step, of those in `among`. Those that must not are recorded so.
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
            if (request_.skipped.contains(c) || blocker != &step) {
                leaveOut(step, {c}, blocker != &step ? "it failed " + blocker->name : "skipped by the operator");
            } else {
                channels.push_back(c);
            }
        }
        return channels;
    }

    void takeWithCable(std::span<const Step> steps) {
        const bool hasPulser = station_.rack().pulser() != nullptr;
        bool moved = false;
        for (const std::uint32_t c : record_.channels) {
            std::optional<bool> connected;
            for (const Step& step : steps) {
                const Channels own = pending(step, c);
                if (!own.empty() && !connected && hasPulser) {
                    if (!std::exchange(moved, true)) {
                        station_.biasOff();
                        byHand_ = 0;  // the prompt asks for that
                    }
                    connected = ask(fmt::format(
                        "Connect the pulser to the cable of sensor {} (channel {}), in the sensor's place{}",
                        sensors_[c], c, station_.bias() != nullptr ? "" : ", with the bias off"));
                    station_.rack().tellEmulator(fmt::format("cable {}", c));
                }
                connected == true ? take(step, own)
                                  : leaveOut(step, own, hasPulser ? "skipped by the operator" : "no pulser");
            }
            station_.stopPulser();
        }
        if (moved) {
            station_.rack().tellEmulator("cable");
            ask("Take the pulser off, and connect every sensor again");
        }
    }

    /// Without a supply under our control, the operator is asked for each change.
    void askForBias(double volts) {
        if (station_.bias() != nullptr || byHand_ == volts) {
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
            *step.bias ? station_.biasOn(at) : station_.biasOff();
        }
        if (at.procedure.offsetDac >= 0) {
            OffsetCodes codes = station_.offsets();
            std::ranges::for_each(
                codes, [&](auto& entry) { entry.second = static_cast<std::uint16_t>(at.procedure.offsetDac); });
            station_.setOffsets(codes);
        }
    }

    db::ChannelResults measure(const Step& step, const Channels& channels) {
        if (step.sweeps("supply.") && station_.bias() == nullptr) {
            throw NotAvailable("no supply");
        }
        std::vector<Observations> observed;
        for (const std::vector<std::string>& point : step.points) {
            const std::vector<Step>& steps = request_.procedure.steps;
            progress_.set(static_cast<double>(&step - steps.data()) +
                              (static_cast<double>(observed.size()) / static_cast<double>(step.points.size())),
                          steps.size());
            const Settings at = step.settingsAt(settings_, point);
            prepare(step, at);
            observed.push_back(step.measure->take(station_, at, channels));
            if (step.measure->keepsOffsets) {
                offsets_ = station_.offsets();
            }
            station_.setOffsets(offsets_);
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

    /// Its constants and the fact that it is done are stored together, or not at all.
    void finish(const Step& step) {
        if (record_.stored.contains(step.name)) {
            return;
        }
        std::vector<std::int64_t> sets;
        database_.connection().transact([&] {
            for (const auto& [kind, quantity] : step.stores) {
                if (const db::CalibrationSet set = constantsOf(step, kind, quantity); !set.constants.empty()) {
                    sets.push_back(db::Calibrations(database_).add(set));
                }
            }
            log_.finishStep(record_.run, step.name, sets);
        });
        record_.stored[step.name] = sets;
    }

    db::CalibrationSet constantsOf(const Step& step, const std::string& kind, const std::string& quantity) {
        db::CalibrationSet set =
            beginSet(kind, settings_, request_.provenance, outcome_.emulated, header_.startedUnixNs);
        set.run = record_.run;
        if (set.comment.empty()) {
            set.comment = fmt::format(
                "{}, step {}{}", record_.name, step.name,
                step.bias == true ? fmt::format(", at {} V", step.settingsAt(settings_, {}).supply.biasVolts())
                                  : "");
        }
        for (const auto& [c, result] : record_.results[step.name]) {
            const double error = lastValue(result, quantity + "_error");
            const db::Constant constant{
                db::kindNamed(kind).owner == db::Owner::Sensor ? sensors_.at(c) : station_.input(c),
                lastValue(result, quantity), std::isfinite(error) ? std::optional(error) : std::nullopt};
            if (db::isUsable(kind, constant)) {
                set.constants.push_back(constant);
            }
        }
        return set;
    }

    /// Each part is tried whatever became of the others, and the bias comes first.
    void tearDown(std::optional<double> held) {
        const std::vector<Step>& steps = request_.procedure.teardown;
        Bias* bias = station_.bias();
        const bool restored = bias != nullptr && held &&
                              std::ranges::count(steps, std::optional(false), &Step::bias) == 0 && attempt([&] {
                                  bias->rampTo(*held, [&] { stopIfAsked(person_); });
                                  bias->hold(held);
                              });
        if (bias != nullptr && !restored) {
            attempt([&] { bias->rampDown(); });
        }
        if (byHand_.value_or(0) != 0) {
            warn(fmt::format("the bias was set by hand, and is still at {} V", byHand_.value_or(0)));
        }
        attempt([&] { station_.stopPulser(); });
        attempt([&] { station_.setOffsets(offsets_); });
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

    void conclude(bool reachedEnd) {
        for (const std::uint32_t c : record_.channels) {
            ChannelVerdict& own = outcome_.channels[c] = summarize(request_.procedure, record_, c);
            own.sensor = sensors_.at(c);
            own.input = station_.input(c);
        }
        const auto any = [&](Verdict verdict) {
            return std::ranges::any_of(outcome_.channels,
                                       [&](const auto& entry) { return entry.second.verdict == verdict; });
        };
        outcome_.verdict = any(Verdict::Fail)
                               ? "fail"
                               : (any(Verdict::NotTested) || !outcome_.error.empty() ? "incomplete" : "pass");
        outcome_.signedOffBy = reachedEnd ? person_.signOff(outcome_.verdict) : "";
        attempt([&] { writeProcedureReport(request_.procedure, request_.out, outcome_); });
        attempt([&] {
            database_.connection().transact([&] {
                log_.end(record_.run, outcome_.verdict, reachedEnd, outcome_.signedOffBy);
                database_.endRun(header_, settings_.crate.number, {.error = outcome_.error});
            });
        });
    }

    const ProcedureRequest& request_;
    const Settings& settings_;
    Operator& person_;
    db::Database& database_;
    db::ProcedureLog log_;
    Station& station_;
    std::vector<std::string> sensors_;
    OffsetCodes offsets_ = station_.offsets();  ///< between measurements
    std::optional<double> byHand_;              ///< the bias that the operator last set
    std::optional<double> declined_;            ///< in this step
    db::RunHeader header_;
    ProcedureOutcome outcome_;
    db::ProcedureRecord& record_;
    db::Progress progress_{"the procedure's steps"};
};

}  // namespace

ProcedureOutcome runProcedure(const ProcedureRequest& request, Operator& person) {
    db::Database database(request.database);
    const db::FileLock lock = takeBenchLock(database);
    db::requireWritableFolder(request.out);
    std::optional<Station> station;
    std::optional<Runner> runner;
    try {
        station.emplace(request.settings, database, [&] { stopIfAsked(person); });
        runner.emplace(request, person, database, *station);
    } catch (const std::exception&) {
        station.reset();
        warnOfBiasLeftOn(request, database);
        throw;
    }
    return runner->run();
}

}  // namespace beambench::bench
