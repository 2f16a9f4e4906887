#include <malloc.h>

#include <mutex>
#include <thread>

#include "beambench/errors.hpp"
#include "bench/alarms/alarm_log.hpp"
#include "bench/api/bench.hpp"
#include "bench/api/run_counters.hpp"
#include "bench/control/requests.hpp"
#include "bench/procedures/live_procedure.hpp"
#include "bench/run/run.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/workloads/registry/live_engine.hpp"
#include "db/io/progress.hpp"

namespace beambench::bench {
namespace {

constexpr std::chrono::milliseconds kSnapshotPeriod{10};
/// malloc keeps the most that each thread has ever needed, so a long run hands the freed memory back this often.
constexpr std::chrono::seconds kTrimPeriod{20};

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
        now.histograms = histograms_ ? histograms_->latest() : nullptr;
        std::ranges::copy(requests_.works(), std::back_inserter(now.works));
        return now;
    }

private:
    // The caller of these holds the mutex.
    bool obey(const RunRequest& request) {
        if (procedureIsRunning() || !apply(Transition::Start)) {
            return false;
        }
        snapshot_ = {.state = snapshot_.state};
        histograms_.reset();
        // The last run's thread gave up the mutex for good when it left Stopping, so this join is short.
        controller_ = std::jthread([this, request] { control(request); });
        return true;
    }

    bool obey(StopRun /*command*/) { return apply(Transition::Stop); }

    bool obey(const PickChannel& pick) {
        shown_.update([&](Shown& shown) { shown = {shown.crate, pick.channel, pick.others}; });
        return true;
    }

    bool obey(const PickHistogram& pick) {
        pickedHistogram_.update([&](std::string& name) { name = pick.name; });
        return true;
    }

    bool obey(const Cancel& cancel) { return requests_.cancel(cancel.topic); }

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
        const ShowRun showRun = [this](Run& run, const RunStatus& status, bool hasEnded) {
            publish(run, status, std::nullopt, hasEnded);
        };
        procedure_ =
            std::make_unique<LiveProcedure>(request, alarms_, liveFills_ == LiveFills::On ? showRun : nullptr);
        return true;
    }

    bool obey(AnswerProcedure reply) { return procedure_ && procedure_->answer(reply.answer); }

    bool obey(const Ask& ask) {
        Activity use{.busy = procedureIsRunning() || snapshot_.state == State::Configuring,
                     .crate = shown_.copy().crate,
                     .histograms = histograms_,
                     .trend = trend_};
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
        if (next) {
            snapshot_.works.clear();
        }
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

    /// A long recording may be read through before its run starts.
    void showPreparation(std::string_view task, double share) {
        const std::scoped_lock lock(mutex_);
        if (snapshot_.state == State::Configuring) {
            snapshot_.works.assign(task.empty() ? 0 : 1, {"", std::string(task), share});
        }
    }

    void take(const RunRequest& request) {
        const db::ThreadProgress progress(
            [this](std::string_view task, double share) { showPreparation(task, share); });
        Run run(request, liveFills_, shown_.copy(), alarms_, [this] { return isStopping(); });

        publish(run, run.look(), Transition::Configured, false);
        auto nextTrim = std::chrono::steady_clock::now() + kTrimPeriod;
        for (bool finished = false; !finished;) {
            if (std::chrono::steady_clock::now() >= nextTrim) {
                malloc_trim(0);
                nextTrim = std::chrono::steady_clock::now() + kTrimPeriod;
            }
            if (isStopping()) {
                run.fragments().stop();
            }
            finished = run.waitFor(kSnapshotPeriod);
            const bool inputEnded = run.fragments().inputEnded();
            publish(run, run.look(), inputEnded ? std::optional(Transition::InputEnded) : std::nullopt, finished);
        }
        run.finish();
    }

    /// The thread that controls the run calls it: this bench's own, or a scan's.
    void publish(Run& run, RunStatus status, std::optional<Transition> transition, bool final) {
        const Shown shown = shown_.copy();
        run.fragments().show(shown);
        auto live = run.fragments().latestFill();
        auto wiggle = run.fragments().latestWiggle(final);
        if (run.histograms() && final) {
            run.histograms()->conclude(shown.crate);
        } else if (run.histograms() && liveFills_ == LiveFills::On) {
            run.histograms()->follow(shown.crate, pickedHistogram_.copy());
        }
        trend_->follow(status, static_cast<double>(unixNowNs()) / 1e9);
        const std::scoped_lock lock(mutex_);
        const bool isSameRun = snapshot_.run && snapshot_.run->header.identity == status.header.identity;
        histograms_ = run.histograms();
        snapshot_.history = extended(isSameRun ? snapshot_.history : nullptr, status);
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
    Guarded<std::string> pickedHistogram_;
    std::shared_ptr<Trend> trend_ = std::make_shared<Trend>();
    std::map<std::pair<std::string, Backend>, std::unique_ptr<LiveEngine>> engines_;
    Requests requests_;
    mutable std::mutex mutex_;
    Snapshot snapshot_;
    std::shared_ptr<LiveHistograms> histograms_;
    // The threads of these two use the members above, and the run's thread also reads procedure_.
    std::unique_ptr<LiveProcedure> procedure_;
    std::jthread controller_;
};

}  // namespace

std::unique_ptr<Bench> makeLocalBench(LiveFills liveFills) {
    return std::make_unique<LocalBench>(liveFills);
}

}  // namespace beambench::bench
