#include <mutex>
#include <thread>

#include "beambench/errors.hpp"
#include "bench/alarms/alarm_log.hpp"
#include "bench/api/bench.hpp"
#include "bench/api/run_counters.hpp"
#include "bench/control/requests.hpp"
#include "bench/procedures/live_procedure.hpp"
#include "bench/run/run.hpp"
#include "bench/workloads/registry/live_engine.hpp"

namespace beambench::bench {
namespace {

constexpr std::chrono::milliseconds kSnapshotPeriod{10};

/// One thread controls each run from start to end, and renews the snapshot as it goes.
class LocalBench final : public Bench {
public:
    explicit LocalBench(LiveFills liveFills) : liveFills_(liveFills) {}

    ~LocalBench() override {
        const std::scoped_lock lock(mutex_);
        obey(StopRun{});
    }

    bool send(const Command& command) override {
        const std::scoped_lock lock(mutex_);
        return std::visit([this](const auto& own) { return obey(own); }, command);
    }

    [[nodiscard]] Snapshot snapshot() const override {
        const std::scoped_lock lock(mutex_);
        Snapshot now = snapshot_;
        now.alarms = alarms_.alarms();
        now.workloads = liveWorkloads();
        for (const auto& [key, engine] : engines_) {
            now.engines.push_back(engine->status());
        }
        now.procedure = procedure_ ? procedure_->status() : nullptr;
        now.replies = requests_.replies();
        return now;
    }

private:
    // The caller of these holds the mutex.
    bool obey(const RunRequest& request) {
        if (procedureIsRunning() || !apply(Transition::Start)) {
            return false;
        }
        snapshot_ = {.state = snapshot_.state};
        // The last run's thread gave up the mutex for good when it left Stopping, so this join is short.
        controller_ = std::jthread([this, request] { control(request); });
        return true;
    }

    bool obey(StopRun /*command*/) { return apply(Transition::Stop); }

    bool obey(PickChannel pick) {
        shown_.update([&](Shown& shown) { shown.channel = pick.channel; });
        return true;
    }

    bool obey(PickCrate pick) {
        shown_.update([&](Shown& shown) { shown.crate = pick.crate; });
        return true;
    }

    bool obey(const Acknowledge& acknowledge) {
        alarms_.acknowledge(acknowledge.alarm);
        return true;
    }

    bool obey(const StartEngine& request) {
        std::unique_ptr<LiveEngine>& engine = engines_[{request.workload, request.backend}];
        if (engine && engine->status().running) {
            return false;
        }
        engine = std::make_unique<LiveEngine>(request);
        return true;
    }

    bool obey(const StopEngine& request) {
        const auto found = engines_.find({request.workload, request.backend});
        if (found != engines_.end()) {
            found->second->stop();
        }
        return found != engines_.end();
    }

    bool obey(const StartProcedure& request) {
        if (procedureIsRunning() || runIsGoing()) {
            return false;
        }
        procedure_ = std::make_unique<LiveProcedure>(request, alarms_);
        return true;
    }

    bool obey(AnswerProcedure reply) { return procedure_ && procedure_->answer(reply.answer); }

    bool obey(const Ask& ask) {
        CrateUse use{.busy = procedureIsRunning() || snapshot_.state == State::Configuring,
                     .crate = shown_.copy().crate};
        if (runIsGoing() && snapshot_.run && snapshot_.run->header.source != "replay") {
            use.run = snapshot_.run->header;
            for (const db::CrateEntry& crate : use.run->crates) {
                use.run->origin = crate.number == snapshot_.run->shownCrate ? crate.origin : use.run->origin;
            }
            if (!use.run->crates.empty()) {
                use.crate = snapshot_.run->shownCrate;
            }
        }
        return requests_.ask(ask, use);
    }

    [[nodiscard]] bool procedureIsRunning() const { return procedure_ && procedure_->status()->running; }
    [[nodiscard]] bool runIsGoing() const { return !nextState(snapshot_.state, Transition::Start); }

    bool apply(Transition transition) {
        const std::optional<State> next = nextState(snapshot_.state, transition);
        snapshot_.state = next.value_or(snapshot_.state);
        return next.has_value();
    }

    void control(const RunRequest& request) {
        std::string command;
        try {
            command = loadSettings(request.setup.settingsFile, request.setup.assignments).alarms.command;
            take(request);
            const std::scoped_lock lock(mutex_);
            apply(Transition::Finished);
        } catch (const std::exception& error) {
            const bool badInput = dynamic_cast<const InputError*>(&error) != nullptr;
            if (const std::optional<RunStatus> run = snapshot().run; !badInput || run) {
                AlarmLog(alarms_, command, request.setup.database,
                         run ? std::optional<std::int64_t>(run->header.run) : std::nullopt)
                    .set("run_failed", error.what(), "Fix the cause, and start a new run");
            }
            const std::scoped_lock lock(mutex_);
            snapshot_.error = error.what();
            snapshot_.badInput = badInput;
            apply(Transition::Fail);
        }
    }

    [[nodiscard]] bool isStopping() const {
        const std::scoped_lock lock(mutex_);
        return snapshot_.state == State::Stopping;
    }

    void take(const RunRequest& request) {
        Run run(request, liveFills_, shown_.copy(), alarms_, [this] { return isStopping(); });

        publish(run, Transition::Configured, false);
        for (bool finished = false; !finished;) {
            if (isStopping()) {
                run.fragments().stop();
            }
            run.fragments().show(shown_.copy());
            finished = run.waitFor(kSnapshotPeriod);
            publish(run, run.fragments().inputEnded() ? std::optional(Transition::InputEnded) : std::nullopt,
                    finished);
        }
        run.finish();
    }

    void publish(Run& run, std::optional<Transition> transition, bool final) {
        RunStatus status = run.look();
        auto live = run.fragments().latestFill();
        auto wiggle = run.fragments().latestWiggle(final);
        auto histograms =
            final || liveFills_ == LiveFills::On ? run.histograms(shown_.copy().crate, final) : nullptr;
        const std::scoped_lock lock(mutex_);
        snapshot_.histograms = std::move(histograms);
        snapshot_.history = extended(snapshot_.history, status);
        snapshot_.run = std::move(status);
        snapshot_.live = std::move(live);
        snapshot_.wiggle = std::move(wiggle);
        if (transition) {
            apply(*transition);
        }
    }

    LiveFills liveFills_;
    AlarmBoard alarms_;
    Guarded<Shown> shown_;
    std::map<std::pair<std::string, Backend>, std::unique_ptr<LiveEngine>> engines_;
    std::unique_ptr<LiveProcedure> procedure_;
    Requests requests_;
    mutable std::mutex mutex_;
    Snapshot snapshot_;
    std::jthread controller_;
};

}  // namespace

std::unique_ptr<Bench> makeLocalBench(LiveFills liveFills) {
    return std::make_unique<LocalBench>(liveFills);
}

}  // namespace beambench::bench
