#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "bench/instruments/slow_control.hpp"
#include "bench/pipeline/engine_stage.hpp"
#include "bench/pipeline/packer_stage.hpp"

namespace beambench::bench {

/// One run: source -> reader -> ring -> engine -> ring -> packer -> file, a thread for each stage.
///
/// A stage that fails stops the source and then goes on emptying its ring, counting what it drops. So every run
/// ends by draining, and its counts add up.
class Run {
public:
    /// Sets everything up, and starts.
    Run(const StartRun& request, LiveFills liveFills, std::uint32_t pickedChannel = 0);
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run();

    void stop() { source_->stop(); }
    [[nodiscard]] bool inputEnded() const { return inputEnded_; }
    /// Returns whether everything has been written.
    bool waitFor(std::chrono::milliseconds timeout);
    /// Once it has: enters the outcome in the database, and throws the first error that the run had.
    void finish();

    /// For one thread.
    [[nodiscard]] RunStatus status() const;
    [[nodiscard]] std::shared_ptr<const LiveFill> latestFill() { return engine_.latestFill(*source_); }
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latestWiggle(bool final) {
        return engine_.latestWiggle(final);
    }
    void pick(std::uint32_t channel) { engine_.pick(channel); }
    [[nodiscard]] const Settings& settings() const { return settings_; }

private:
    using Clock = std::chrono::steady_clock;

    db::RunHeader beginRun(const StartRun& request);
    db::RunWriter openFiles(const StartRun& request);
    [[nodiscard]] db::FillCounts fillCounts() const;
    /// Returns false if `work` threw.
    template <class Work>
    bool attempt(Work work);
    void read();
    void process();
    void pack();

    Settings settings_;
    Backend backend_;
    db::Database database_;
    std::unique_ptr<Source> source_;
    db::RunConstants constants_;
    EngineStage engine_;
    Ring<RawEvent> rawRing_;
    Ring<Fragment> resultRing_;
    std::unique_ptr<Rack> rack_;  ///< null for a replay, as is the slow control
    db::RunHeader header_;
    PackerStage packer_;
    std::unique_ptr<SlowControl> slow_;

    Clock::time_point start_ = Clock::now();
    std::atomic<bool> inputEnded_ = false;
    mutable std::mutex mutex_;
    std::condition_variable ended_;
    std::optional<Clock::time_point> end_;
    std::exception_ptr error_;
    std::string errorText_;
    mutable Clock::time_point nextLookAtDisk_;
    mutable std::optional<std::uint64_t> diskBytes_;

    std::vector<std::jthread> threads_;
};

}  // namespace beambench::bench
