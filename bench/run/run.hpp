#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "bench/alarms/run_watch.hpp"
#include "bench/instruments/slow_control.hpp"
#include "bench/pipeline/fragment_source.hpp"
#include "bench/run/live_histograms.hpp"
#include "bench/run/packer_stage.hpp"
#include "bench/run/repeat.hpp"
#include "bench/support/claim.hpp"
#include "bench/support/first_error.hpp"

namespace beambench::bench {

/// One run: fragment source -> packer -> file, with its entry in the database and its slow control.
///
/// A packer that fails stops the source, and then goes on emptying it and counts what it drops.
class Run {
public:
    /// What a run takes over from a procedure, which has claimed the control of its crates and has set them up.
    struct Loan {
        const Instruments& instruments;
        db::Conditions conditions;
        Stage::Targets stageMm;
    };

    /// Sets everything up, and starts. While it waits for front ends, `isCancelled` can end that.
    Run(const RunRequest& request, LiveFills liveFills, const Shown& shown, AlarmBoard& board,
        const std::function<bool()>& isCancelled);
    /// The same for a point of a scan. The request's settings file and assignments are not read.
    Run(const Settings& settings, const Loan& loan, const RunRequest& request, LiveFills liveFills,
        AlarmBoard& board, const std::function<bool()>& isCancelled);
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run() { fragments_->stop(); }

    [[nodiscard]] FragmentSource& fragments() { return *fragments_; }
    /// Returns whether everything has been written.
    bool waitFor(std::chrono::milliseconds timeout);
    /// Call it once everything is written. It enters the outcome in the database, and throws the run's first
    /// error.
    void finish();

    /// The run's present status. It also raises the alarms that the status calls for. Only one thread may call it.
    [[nodiscard]] RunStatus look();
    /// Null if the run measures no peaks.
    [[nodiscard]] const std::shared_ptr<LiveHistograms>& histograms() const { return histograms_; }
    /// Once everything is written: the histograms of the whole run, or null.
    [[nodiscard]] std::shared_ptr<const RunHistograms> finalHistograms();

private:
    using Clock = std::chrono::steady_clock;

    std::unique_ptr<FragmentSource> openFragments(const RunRequest& request, const Loan* loan, LiveFills liveFills,
                                                  const std::function<bool()>& isCancelled);
    [[nodiscard]] std::shared_ptr<LiveHistograms> beginHistograms(LiveFills liveFills);
    /// Returns the instruments to watch, which a replay has none of.
    [[nodiscard]] const Instruments* setUpLab(const RunRequest& request, const Loan* loan);
    db::RunHeader beginRun(const RunRequest& request);
    db::RunWriter openFiles(const RunRequest& request);
    [[nodiscard]] RunStatus counts() const;
    /// Throws if a replay has not read all of its recording.
    void requireWholeInput() const;
    [[nodiscard]] double now() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
    void pack();

    Run(RunSettings settings, const Loan* loan, const RunRequest& request, LiveFills liveFills, const Shown& shown,
        AlarmBoard& board, const std::function<bool()>& isCancelled);

    Settings settings_;
    std::vector<std::string> changedSettings_;
    std::vector<Definition> definitions_;  ///< read before any device is touched, and then given to histograms_
    db::Database database_;
    std::vector<Claim> claims_;
    Stage::Targets stageMm_;  ///< at the start
    std::unique_ptr<FragmentSource> fragments_;
    std::shared_ptr<LiveHistograms> histograms_;
    std::unique_ptr<Instruments> ownInstruments_;
    std::unique_ptr<Lab> labOfLoan_;  ///< around an emulator that the run has started, if the instruments are lent
    const Instruments* instruments_;  ///< null for a replay, as is the slow control
    db::RunHeader header_;
    PackerStage packer_;
    AlarmLog alarms_;
    RunWatch watch_;
    std::unique_ptr<SlowControl> slow_;

    Clock::time_point start_ = Clock::now();
    std::atomic<double> writingSince_ = HUGE_VAL;
    mutable std::mutex mutex_;
    std::condition_variable ended_;
    std::optional<double> end_;
    FirstError error_;
    Clock::time_point nextLookAtDisk_;
    std::optional<std::uint64_t> diskBytes_;

    std::jthread thread_;
};

}  // namespace beambench::bench
