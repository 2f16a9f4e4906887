#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "bench/api/bench.hpp"
#include "bench/histograms/coincidences.hpp"
#include "bench/histograms/event_reader.hpp"
#include "bench/histograms/filler.hpp"
#include "bench/pipeline/fragment.hpp"
#include "bench/support/guarded.hpp"
#include "bench/support/log.hpp"
#include "bench/support/worker.hpp"

namespace beambench::bench {

/// The histograms of a run. They are filled from the bytes of each event that has been written, so they have the
/// counts that `histogram` finds in the file. They may outlive the run.
class LiveHistograms {
public:
    static constexpr std::size_t kMostRecentBytes = std::size_t{64} << 20;

    /// With `liveFills` it keeps the latest events, for histograms that are defined later. Throws InputError if
    /// the run's channels lack what a definition needs.
    LiveHistograms(std::vector<Definition> definitions, const db::RunHeader& header, const Settings& settings,
                   LiveFills liveFills);

    // The packer's thread calls these.
    void add(const Fragment& written);
    void finish();

    /// Has the histograms renewed on another thread if that is due: the one named `picked` often, and all about
    /// twice a second. The spectra are those of that crate, or of the first. Only one thread may call this and the
    /// next.
    void follow(std::optional<std::uint32_t> crate, const std::string& picked);
    /// Renews all at once.
    void conclude(std::optional<std::uint32_t> crate);

    // Any thread may call these.

    /// Null before the first renewal.
    [[nodiscard]] std::shared_ptr<const RunHistograms> latest() const { return shown_.copy(); }
    /// As Filler::redefine().
    void redefine(const HistogramSections& sections);
    void clear();

private:
    using Clock = std::chrono::steady_clock;

    void warnOfFailure(const std::function<void()>& step);
    void awaitFilling();
    void fill(const SeenEvent& event);
    void requireClustersFor(const Filler& filler) const;
    void choose(std::optional<std::uint32_t> crate);
    void renewAll();
    void renewOne(const std::string& name);

    std::mutex mutex_;  ///< guards the members down to the next blank line
    Filler defined_;
    Filler spectra_;
    std::deque<SeenEvent> recent_;
    std::size_t recentBytes_ = 0;
    std::int64_t nextFill_ = 0;
    bool lacksEarlyEvents_ = false;  ///< `recent_` does not begin with the run's first event

    bool keepsRecent_;
    bool fitsPulses_;
    std::filesystem::path name_{"the run"};  ///< for messages
    db::midas::BankSplitter splitter_;
    EventReader reader_;
    Coincidences coincidences_;
    SeenEvent event_;
    RepeatedWarning warning_;

    std::vector<std::uint32_t> crates_;
    std::atomic<std::uint32_t> crate_ = 0;
    std::atomic<std::uint64_t> events_ = 0;
    std::mutex renewing_;  ///< keeps an older result from replacing a newer one
    Guarded<std::shared_ptr<const RunHistograms>> shown_;
    std::uint64_t eventsShown_ = 0;
    // The renewing thread sets these two, and follow() reads them once the renewal has ended.
    Clock::time_point nextOfAll_;
    Clock::time_point nextOfPicked_;
    std::future<void> coming_;
    Worker<void> renewer_;
    std::future<void> filling_;  ///< valid while `filler_` has `event_`
    Worker<void> filler_;
};

}  // namespace beambench::bench
