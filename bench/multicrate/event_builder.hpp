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

/// Joins the crates' fragments into events by trigger number. Each crate's fragments come in order, so a crate
/// that is at a later trigger has none for this one. The builder waits for a silent crate, but only once.
///
/// A crate that was set up again has a new `epoch`, and has restarted both its trigger count and its clock. Once
/// the timing system has broadcast a time-stamp reset, all clocks agree again, and its triggers are matched with
/// the others' by their time stamps. Its fragments from before that are written alone, as late ones.
class EventBuilder {
public:
    struct Rules {
        std::vector<std::uint32_t> crates;
        std::chrono::duration<double> timeout{2};
        std::size_t queueBytes = 0;   ///< for each crate
        std::int64_t clockTicks = 0;  ///< how much the time stamps of one event may differ
        unsigned clockBits = 63;      ///< the width of the digitizers' clocks, which wrap around to 0
    };

    struct Counters {
        std::uint64_t triggered = 0;
        std::uint64_t lost = 0;  ///< fills for which no crate sent anything, or that were too large to store
        std::uint64_t incomplete = 0;
        std::uint64_t otherEventsDamaged = 0;
        std::map<std::uint32_t, BuiltCounts> crates;
    };

    /// The most fragments that one crate's queue holds.
    static constexpr std::size_t kMostFragments = 256;

    explicit EventBuilder(const Rules& rules);

    // Any thread may call the following. expect() names the epoch in which a crate counts the same triggers as the
    // others. By default it is the epoch of the crate's first fragment.
    void expect(std::uint32_t crate, std::uint64_t epoch);
    /// Copies the fragment. Returns false, and takes nothing, if its banks are not those that a pipeline writes.
    bool offer(std::uint32_t crate, std::uint64_t epoch, const Fragment& fragment);
    void awaitRoom(std::uint32_t crate);
    [[nodiscard]] std::size_t queued(std::uint32_t crate) const;
    /// The builder waits for no more fragments from this crate.
    void end(std::uint32_t crate);
    /// Gives the number of fills that were triggered. Those after the last one that arrived count as lost.
    void settle(std::uint64_t triggered);
    [[nodiscard]] Counters counters() const;

    /// Only one thread may call this. Waits for an event, which is valid until the next call. Returns null once
    /// every crate has ended. Throws for an event that is too large to store, which is lost.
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
        /// Held until the run ends or the crate returns, so that the last histograms are in the order of the
        /// crates.
        std::optional<Part> histogram;
        std::vector<std::vector<std::byte>> spares;
        std::size_t bytes = 0;
        std::optional<std::uint64_t> epoch;
        std::optional<std::int64_t> offset = 0;  ///< added to its trigger numbers to give the run's
        Clock::time_point lastActive;
        bool silent = false;
        bool ended = false;

        /// The run's trigger number of the oldest fragment. Nothing if there is none, or the crate is not in step.
        [[nodiscard]] std::optional<std::int64_t> trigger() const;
    };

    struct Built {
        std::int64_t fill;
        std::int64_t clock;
    };

    /// The parts of an event, chosen under the mutex. They are laid out after it is released.
    struct Plan {
        db::BuildInfo info;
        std::vector<std::pair<Lane*, Part>> parts;
    };

    [[nodiscard]] Lane& laneOf(std::uint32_t crate) { return lanes_.at(crate - lanes_.front().crate); }
    [[nodiscard]] std::int64_t ticksAfter(std::int64_t clock, std::int64_t other) const;
    [[nodiscard]] bool isSame(std::int64_t clock, std::int64_t other) const;
    /// Plans the next event. Returns false once every crate has ended.
    bool decide(std::unique_lock<std::mutex>& lock);
    /// Takes a part that is written alone: a histogram, or a fragment whose event was already written.
    bool takeAlone(Lane& lane);
    /// For a crate that is not in step: whether the clock of its oldest fragment belongs to no event to come.
    [[nodiscard]] bool cannotJoin(const Lane& lane) const;
    bool takeHistogram(Lane& lane);
    void takeLate(Lane& lane);
    void take(Lane& lane);
    /// The time until which the builder waits for a crate, if it waits for any.
    std::optional<Clock::time_point> deadline();
    /// The trigger number of the next event, for which at least one crate has a fragment.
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
    std::map<std::int64_t, Built> incomplete_;  ///< recent events that lack a crate, by trigger

    Plan plan_;
    std::vector<std::byte> banks_;
    Fragment event_;
};

}  // namespace beambench::bench
