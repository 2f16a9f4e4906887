#include <mutex>
#include <thread>

#include "beambench/errors.hpp"
#include "bench/bench.hpp"
#include "bench/pipeline/run.hpp"

namespace beambench::bench {
namespace {

constexpr std::chrono::milliseconds kSnapshotPeriod{25};

/// One thread sees each run through, and renews the snapshot as it goes.
class LocalBench final : public Bench {
public:
    explicit LocalBench(LiveFills liveFills) : liveFills_(liveFills) {}

    ~LocalBench() override { send(StopRun{}); }

    bool send(const Command& command) override {
        const auto* start = std::get_if<StartRun>(&command);
        const std::scoped_lock lock(mutex_);
        if (!apply(start != nullptr ? Transition::Start : Transition::Stop)) {
            return false;
        }
        if (start != nullptr) {
            snapshot_ = {.state = snapshot_.state};
            // The last run's thread gave up the mutex for good when it left Stopping, so this join is short.
            controller_ = std::jthread([this, request = *start] { control(request); });
        }
        return true;
    }

    [[nodiscard]] Snapshot snapshot() const override {
        const std::scoped_lock lock(mutex_);
        return snapshot_;
    }

private:
    /// The mutex must be held.
    bool apply(Transition transition) {
        const std::optional<State> next = nextState(snapshot_.state, transition);
        snapshot_.state = next.value_or(snapshot_.state);
        return next.has_value();
    }

    void control(const StartRun& request) {
        try {
            take(request);
            const std::scoped_lock lock(mutex_);
            apply(Transition::Finished);
        } catch (const std::exception& error) {
            const std::scoped_lock lock(mutex_);
            snapshot_.error = error.what();
            snapshot_.badInput = dynamic_cast<const InputError*>(&error) != nullptr;
            apply(Transition::Fail);
        }
    }

    void take(const StartRun& request) {
        Run run(request, liveFills_);
        publish(run, Transition::Configured);
        for (bool finished = false; !finished;) {
            if (snapshot().state == State::Stopping) {
                run.stop();
            }
            finished = run.waitFor(kSnapshotPeriod);
            publish(run, run.inputEnded() ? std::optional(Transition::InputEnded) : std::nullopt);
        }
        run.finish();
    }

    void publish(Run& run, std::optional<Transition> transition) {
        RunStatus status = run.status();
        auto live = run.latestFill();
        const std::scoped_lock lock(mutex_);
        snapshot_.run = std::move(status);
        snapshot_.live = std::move(live);
        if (transition) {
            apply(*transition);
        }
    }

    LiveFills liveFills_;
    mutable std::mutex mutex_;
    Snapshot snapshot_;
    std::jthread controller_;
};

}  // namespace

std::unique_ptr<Bench> makeLocalBench(LiveFills liveFills) {
    return std::make_unique<LocalBench>(liveFills);
}

}  // namespace beambench::bench
