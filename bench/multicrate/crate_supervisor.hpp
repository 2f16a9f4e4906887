#pragma once

#include <condition_variable>

#include "bench/multicrate/crate_report.hpp"
#include "bench/pipeline/crate_pipeline.hpp"
#include "bench/readout/digitizer.hpp"
#include "bench/support/claim.hpp"

namespace beambench::bench {

/// Keeps one crate of an experiment in the run, on a thread of its own: sets it up, hands on its fragments, and
/// after a failure sets it up again, until it is stopped.
class CrateSupervisor {
public:
    /// Takes a fragment. It may block until it has room.
    using Sink = std::function<void(std::uint64_t epoch, const Fragment&)>;

    struct Task {
        Settings settings;  ///< the crate's own
        RunRequest request;
        LiveFills liveFills = LiveFills::Off;
        std::optional<int> gpu;
        const DigitizerGroup* group = nullptr;  ///< null for a front end, and for a replay
        bool claimsCrate = false;               ///< true in a front end; a run claims its crates before it begins
    };

    CrateSupervisor(Task task, Sink sink);
    CrateSupervisor(const CrateSupervisor&) = delete;
    CrateSupervisor& operator=(const CrateSupervisor&) = delete;
    ~CrateSupervisor() { stop(); }

    /// Events that were already triggered are still handed on.
    void stop();
    [[nodiscard]] CrateReport report() const;
    /// Null while the crate is out of the run.
    [[nodiscard]] std::shared_ptr<FragmentSource> pipeline() const;

private:
    void supervise();
    void readOneEpoch();
    /// The caller must hold the mutex.
    [[nodiscard]] CrateStatus statusOf(const FragmentSource& pipeline) const;

    Task task_;
    Sink sink_;
    std::vector<Claim> claims_;  ///< only the supervisor's thread uses these
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    bool stopping_ = false;
    std::shared_ptr<FragmentSource> pipeline_;
    CrateReport report_;  ///< without the counts of the present epoch
    std::jthread thread_;
};

/// The GPU that the `nth` crate of a process uses.
[[nodiscard]] std::optional<int> gpuFor(const Settings::Experiment& experiment, std::size_t nth);
/// Adds up the status of two crates, or of two epochs of one crate.
void addUp(SourceStatus& sum, const SourceStatus& more);

}  // namespace beambench::bench
