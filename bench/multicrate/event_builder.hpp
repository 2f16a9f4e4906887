#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "bench/api/status.hpp"
#include "bench/pipeline/fragment.hpp"
#include "db/midas/built_event.hpp"

namespace beambench::bench {

/// Joins the crates' fragments by trigger number. Each crate's come in order, so one that is at a later trigger
/// has none for this one. One that is silent is waited for, but only once.
///
/// A crate that was set up again counts from 1. It has a new `epoch`, and is put in step by its clock.
class EventBuilder {
public:
    struct Rules {
        std::vector<std::uint32_t> crates;
        std::chrono::duration<double> timeout{2};
        std::size_t queueBytes = 0;   ///< for each crate
        std::int64_t clockTicks = 0;  ///< by which the time stamps of one event may differ
        unsigned clockBits = 63;      ///< after which the digitizers' clocks start again at 0
    };

    struct Counters {
        std::uint64_t triggered = 0;
        std::uint64_t lost = 0;  ///< fills of which no crate gave anything, or too much
        std::uint64_t incomplete = 0;
        std::uint64_t otherEventsDamaged = 0;
        std::map<std::uint32_t, BuiltCounts> crates;
    };

    /// In a crate's queue.
    static constexpr std::size_t kMostFragments = 256;

    explicit EventBuilder(const Rules& rules);

    // Any thread may call these.
    /// The epoch in which a crate counts the same triggers as the others; by default, that of its first fragment.
    void expect(std::uint32_t crate, std::uint64_t epoch);
    /// Copies it. Returns false, and takes nothing, unless its banks are a pipeline's.
    bool offer(std::uint32_t crate, std::uint64_t epoch, const Fragment& fragment);
    void awaitRoom(std::uint32_t crate);
    [[nodiscard]] std::size_t queued(std::uint32_t crate) const;
    /// Nothing more is waited for from it.
    void end(std::uint32_t crate);
    /// Fills that are known to have been triggered, beyond the last that came, are lost.
    void settle(std::uint64_t triggered);
    [[nodiscard]] Counters counters() const;

    /// For one thread. Waits for an event, which lasts until the next call. Null once every crate has ended.
    /// Throws for an event that is too large to store, which is lost.
    [[nodiscard]] const Fragment* next();

private:
    using Clock = std::chrono::steady_clock;

    struct Part {
        Fragment fragment;  ///< without its banks
        std::vector<std::byte> banks;
        db::EventInfo info;
        std::uint64_t epoch = 0;
        Clock::time_point arrival;
    };

    struct Lane {
        std::uint32_t crate = 0;
        std::deque<Part> parts;
        /// It waits for the run's end, or the crate's return, so that the last ones are in the order of the
        /// crates.
        std::optional<Part> histogram;
        std::vector<std::vector<std::byte>> spares;
        std::size_t bytes = 0;
        std::optional<std::uint64_t> epoch;
        std::optional<std::int64_t> offset = 0;  ///< from its trigger numbers to the run's
        Clock::time_point lastActive;
        bool silent = false;
        bool ended = false;

        /// Nothing if it has no fragment, or is not in step.
        [[nodiscard]] std::optional<std::int64_t> trigger() const;
    };

    struct Built {
        std::int64_t fill;
        std::int64_t clock;
    };

    /// An event as it is decided under the mutex, to be laid out without it.
    struct Plan {
        db::BuildInfo info;
        std::vector<std::pair<Lane*, Part>> parts;
    };

    [[nodiscard]] Lane& laneOf(std::uint32_t crate) { return lanes_.at(crate - lanes_.front().crate); }
    [[nodiscard]] std::int64_t ticksAfter(std::int64_t clock, std::int64_t other) const;
    [[nodiscard]] bool isSame(std::int64_t clock, std::int64_t other) const;
    /// Returns false at the end.
    bool decide(std::unique_lock<std::mutex>& lock);
    /// A histogram, or a fragment whose event has gone.
    bool takeAlone(Lane& lane);
    bool takeHistogram(Lane& lane);
    void takeLate(Lane& lane);
    void take(Lane& lane);
    /// Until when a crate is still waited for, if any is.
    std::optional<Clock::time_point> deadline();
    /// The next event's trigger, which some crate has.
    std::int64_t nextTrigger();
    [[nodiscard]] std::int64_t commonClock(std::int64_t trigger) const;
    void join();
    void enter(std::int64_t trigger, std::int64_t clock);
    void layOut();

    Rules rules_;
    mutable std::mutex mutex_;
    std::condition_variable arrived_;
    std::condition_variable taken_;
    std::vector<Lane> lanes_;
    Counters counters_;
    std::optional<std::int64_t> following_;  ///< the trigger after the last event's
    std::int64_t lastClock_ = -1;
    std::uint64_t lostSinceFill_ = 0;
    std::map<std::int64_t, Built> incomplete_;  ///< the recent ones, by trigger

    Plan plan_;
    std::vector<std::byte> banks_;
    Fragment event_;
};

}  // namespace beambench::bench
