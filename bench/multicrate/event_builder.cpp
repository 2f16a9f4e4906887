#include "bench/multicrate/event_builder.hpp"

#include <algorithm>
#include <utility>

namespace beambench::bench {
namespace {

using db::BuildInfo;
namespace damage = wire::damage;

}  // namespace

// Each crate has unwrapped its clock from another start.
std::int64_t EventBuilder::ticksAfter(std::int64_t clock, std::int64_t other) const {
    return wire::unwrap(static_cast<std::uint64_t>(clock), rules_.clockBits, other) - other;
}

std::optional<std::int64_t> EventBuilder::Lane::trigger() const {
    return !parts.empty() && offset ? std::optional(parts.front().info.trigger + *offset) : std::nullopt;
}

EventBuilder::EventBuilder(const Rules& rules) : rules_(rules), lanes_(rules.crates.size()) {
    for (std::size_t i = 0; i < lanes_.size(); ++i) {
        lanes_[i].crate = rules.crates[i];
        counters_.crates[rules.crates[i]] = {};
    }
}

void EventBuilder::expect(std::uint32_t crate, std::uint64_t epoch) {
    const std::scoped_lock lock(mutex_);
    laneOf(crate).epoch = laneOf(crate).epoch.value_or(epoch);
}

bool EventBuilder::offer(std::uint32_t crate, std::uint64_t epoch, const Fragment& fragment) {
    constexpr std::int64_t kLargestCount = std::int64_t{1} << 60;
    const bool isHistogram = fragment.eventId == db::midas::kHistogramEvent;
    Part part{
        fragment, {}, db::leadingInfo(fragment.banks).value_or(db::EventInfo{.trigger = -1}), epoch, Clock::now()};
    if (!isHistogram &&
        (part.info.trigger < 0 || part.info.trigger > kLargestCount || part.info.clock > kLargestCount)) {
        return false;
    }
    Lane& lane = laneOf(crate);
    std::unique_lock lock(mutex_);
    if (!lane.spares.empty()) {
        part.banks = std::move(lane.spares.back());
        lane.spares.pop_back();
    }
    lock.unlock();
    part.banks.assign(fragment.banks.begin(), fragment.banks.end());
    part.fragment.banks = {};
    lock.lock();
    lane.bytes += part.banks.size();
    lane.lastActive = Clock::now();
    lane.silent = false;
    lane.parts.push_back(std::move(part));
    arrived_.notify_one();
    return true;
}

void EventBuilder::awaitRoom(std::uint32_t crate) {
    std::unique_lock lock(mutex_);
    const Lane& lane = laneOf(crate);
    taken_.wait(lock, [&] { return lane.bytes < rules_.queueBytes && lane.parts.size() < kMostFragments; });
}

std::size_t EventBuilder::queued(std::uint32_t crate) const {
    const std::scoped_lock lock(mutex_);
    return lanes_.at(crate - lanes_.front().crate).parts.size();
}

void EventBuilder::end(std::uint32_t crate) {
    const std::scoped_lock lock(mutex_);
    laneOf(crate).ended = true;
    arrived_.notify_one();
}

void EventBuilder::settle(std::uint64_t triggered) {
    const std::scoped_lock lock(mutex_);
    counters_.lost += triggered - std::min(triggered, counters_.triggered);
    counters_.triggered = std::max(triggered, counters_.triggered);
}

EventBuilder::Counters EventBuilder::counters() const {
    const std::scoped_lock lock(mutex_);
    Counters counters = counters_;
    for (const Lane& lane : lanes_) {
        counters.crates[lane.crate].silent = lane.silent;
    }
    return counters;
}

const Fragment* EventBuilder::next() {
    // A buffer that one large fragment has grown beyond this is freed.
    constexpr std::size_t kKeptBytes = std::size_t{4} << 20;
    constexpr std::size_t kKeptSpares = 8;
    {
        std::unique_lock lock(mutex_);
        for (auto& [lane, part] : plan_.parts) {
            if (part.banks.capacity() <= kKeptBytes && lane->spares.size() < kKeptSpares) {
                lane->spares.push_back(std::move(part.banks));
            }
        }
        plan_.parts.clear();
        plan_.info = {};
        if (!decide(lock)) {
            return nullptr;
        }
    }
    taken_.notify_all();
    try {
        layOut();
    } catch (const std::exception&) {
        const std::scoped_lock lock(mutex_);
        counters_.lost += event_.isFill ? 1 : 0;
        throw;
    }
    return &event_;
}

bool EventBuilder::isSame(std::int64_t clock, std::int64_t other) const {
    return clock >= 0 && other >= 0 && std::abs(ticksAfter(clock, other)) <= rules_.clockTicks;
}

bool EventBuilder::decide(std::unique_lock<std::mutex>& lock) {
    for (;;) {
        if (std::ranges::any_of(lanes_, [&](Lane& lane) { return takeAlone(lane); })) {
            return true;
        }
        if (std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.parts.empty(); })) {
            if (std::ranges::all_of(lanes_, &Lane::ended)) {
                return std::ranges::any_of(lanes_, [&](Lane& lane) { return takeHistogram(lane); });
            }
            arrived_.wait(lock);
        } else if (const std::optional<Clock::time_point> until = deadline()) {
            arrived_.wait_until(lock, *until);
        } else {
            join();
            return true;
        }
    }
}

bool EventBuilder::takeAlone(Lane& lane) {
    if (lane.parts.empty()) {
        return false;
    }
    if (takeHistogram(lane)) {
        return true;
    }
    Part& part = lane.parts.front();
    if (part.fragment.eventId == db::midas::kHistogramEvent) {
        lane.bytes -= part.banks.size();
        lane.histogram = std::move(part);
        lane.parts.pop_front();
        taken_.notify_all();
        return !lane.parts.empty() && takeHistogram(lane);
    }
    if (std::exchange(lane.epoch, part.epoch).value_or(part.epoch) != part.epoch) {
        lane.offset.reset();
        ++counters_.crates[lane.crate].rejoins;
    }
    const bool isLate = lane.offset ? lane.trigger() < following_ : cannotJoin(lane);
    if (isLate) {
        takeLate(lane);
    }
    return isLate;
}

bool EventBuilder::cannotJoin(const Lane& lane) const {
    // Longer than any crate waits for its turn, and far shorter than the time in which a clock wraps round.
    constexpr std::int64_t kFarAhead = std::int64_t{1} << 32;
    const std::int64_t clock = lane.parts.front().info.clock;
    const bool precedesClockReset = std::ranges::any_of(lane.parts, [&](const Part& later) {
        return later.info.clock >= 0 && ticksAfter(later.info.clock, clock) < 0;
    });
    if (clock < 0 || precedesClockReset) {
        return true;
    }
    // If all crates were set up again, the last event's clock says nothing of theirs.
    const bool anyInStep = std::ranges::any_of(lanes_, [&](const Lane& other) {
        return other.offset &&
               (other.parts.empty() ? other.ended || Clock::now() - other.lastActive < rules_.timeout
                                    : other.parts.front().epoch == other.epoch);
    });
    if (!anyInStep || lastClock_ < 0) {
        return false;
    }
    const std::int64_t ahead = ticksAfter(clock, lastClock_);
    return ahead <= rules_.clockTicks || ahead > kFarAhead;
}

bool EventBuilder::takeHistogram(Lane& lane) {
    if (!lane.histogram) {
        return false;
    }
    plan_.parts.emplace_back(&lane, std::move(*lane.histogram));
    lane.histogram.reset();
    return true;
}

void EventBuilder::takeLate(Lane& lane) {
    db::EventInfo& info = lane.parts.front().info;
    const auto built = lane.offset ? incomplete_.find(info.trigger + *lane.offset)
                                   : std::ranges::find_if(incomplete_, [&](const auto& event) {
                                         return isSame(info.clock, event.second.clock);
                                     });
    info.trigger = built != incomplete_.end() ? built->first : lane.trigger().value_or(-1);
    info.fill = built != incomplete_.end() ? built->second.fill : -1;
    info.lostBefore = 0;
    info.damage |= damage::kLate;
    plan_.info = {info.fill, info.trigger, BuildInfo::kLate};
    ++counters_.crates[lane.crate].late;
    take(lane);
}

void EventBuilder::take(Lane& lane) {
    lane.bytes -= lane.parts.front().banks.size();
    lane.lastActive = Clock::now();
    plan_.parts.emplace_back(&lane, std::move(lane.parts.front()));
    lane.parts.pop_front();
}

std::optional<EventBuilder::Clock::time_point> EventBuilder::deadline() {
    const Clock::time_point now = Clock::now();
    Clock::time_point oldest = now;
    for (const Lane& lane : lanes_) {
        oldest = lane.parts.empty() ? oldest : std::min(oldest, lane.parts.front().arrival);
    }
    std::optional<Clock::time_point> until;
    for (Lane& lane : lanes_) {
        if (lane.parts.empty() && !lane.ended && !lane.silent) {
            // A crate that the builder itself has held up is not late.
            const Clock::time_point own =
                std::max(oldest, lane.lastActive) + std::chrono::duration_cast<Clock::duration>(rules_.timeout);
            lane.silent = own <= now;
            until = lane.silent ? until : std::min(until.value_or(own), own);
        }
    }
    return until;
}

std::int64_t EventBuilder::nextTrigger() {
    std::int64_t lowest = INT64_MAX;
    Lane* earliest = nullptr;
    for (Lane& lane : lanes_) {
        lowest = std::min(lowest, lane.trigger().value_or(INT64_MAX));
        if (!lane.parts.empty() && (earliest == nullptr || ticksAfter(lane.parts.front().info.clock,
                                                                      earliest->parts.front().info.clock) < 0)) {
            earliest = &lane;
        }
    }
    if (lowest == INT64_MAX && earliest != nullptr) {
        // Only crates that have rejoined are left, so one of them continues the trigger count.
        const std::int64_t own = earliest->parts.front().info.trigger;
        lowest = following_.value_or(own);
        earliest->offset = lowest - own;
    }
    return lowest;
}

std::int64_t EventBuilder::commonClock(std::int64_t trigger) const {
    std::vector<std::int64_t> clocks;
    for (const Lane& lane : lanes_) {
        if (lane.trigger() == trigger && lane.parts.front().info.clock >= 0) {
            clocks.push_back(lane.parts.front().info.clock);
        }
    }
    const auto votes = [&](std::int64_t clock) {
        return std::ranges::count_if(clocks, [&](std::int64_t other) { return isSame(clock, other); });
    };
    if (clocks.empty()) {
        return -1;
    }
    const std::int64_t clock = std::ranges::max(clocks, {}, votes);
    return lastClock_ < 0 ? clock : lastClock_ + ticksAfter(clock, lastClock_);
}

void EventBuilder::join() {
    const std::int64_t trigger = nextTrigger();
    const std::int64_t clock = commonClock(trigger);
    for (Lane& lane : lanes_) {
        if (lane.offset || lane.parts.empty() || clock < 0) {
            continue;
        }
        const db::EventInfo& own = lane.parts.front().info;
        if (isSame(own.clock, clock)) {
            lane.offset = trigger - own.trigger;
        } else if (ticksAfter(own.clock, clock) < 0) {
            takeLate(lane);  // its trigger is one that no crate in step has
            return;
        }
    }
    for (Lane& lane : lanes_) {
        BuiltCounts& counts = counters_.crates[lane.crate];
        if (lane.trigger() != trigger) {
            plan_.info.missing.push_back(lane.crate);
            plan_.info.flags |= BuildInfo::kIncomplete;
            ++counts.missing;
            continue;
        }
        db::EventInfo& own = lane.parts.front().info;
        if (isSame(own.clock, clock)) {
            own.clock = clock + ticksAfter(own.clock, clock);
        } else if (own.clock >= 0) {
            own.damage |= damage::kClockMismatch;
            plan_.info.flags |= BuildInfo::kClocksDiffer;
            ++counts.clockMismatches;
        }
        ++counts.joined;
        take(lane);
    }
    enter(trigger, clock);
}

void EventBuilder::enter(std::int64_t trigger, std::int64_t clock) {
    constexpr std::size_t kRemembered = 4096;
    // A crate without a working board cannot tell a laser trigger from a fill.
    const auto known =
        std::ranges::find_if(plan_.parts, [](const auto& entry) { return entry.second.info.triggerType != 0; });
    const Part& model = known != plan_.parts.end() ? known->second : plan_.parts.front().second;
    const auto lost = static_cast<std::uint64_t>(following_ ? trigger - *following_
                                                            : std::max<std::int64_t>(model.info.lostBefore, 0));
    counters_.triggered += lost;
    counters_.lost += lost;
    lostSinceFill_ += lost;
    following_ = trigger + 1;
    lastClock_ = clock >= 0 ? clock : lastClock_;

    const bool isFill = model.fragment.isFill;
    plan_.info.trigger = trigger;
    plan_.info.fill = isFill ? static_cast<std::int64_t>(counters_.triggered++) : -1;
    const auto lostBefore = static_cast<std::int64_t>(isFill ? std::exchange(lostSinceFill_, 0) : 0);
    bool damaged = plan_.info.flags != 0;
    for (auto& [lane, part] : plan_.parts) {
        part.info.trigger = trigger;
        part.info.fill = plan_.info.fill;
        part.info.lostBefore = lostBefore;
        damaged = damaged || part.info.damage != 0;
    }
    counters_.otherEventsDamaged += !isFill && damaged ? 1 : 0;
    if (!plan_.info.missing.empty()) {
        counters_.incomplete += isFill ? 1 : 0;
        incomplete_[trigger] = {plan_.info.fill, clock};
        if (incomplete_.size() > kRemembered) {
            incomplete_.erase(incomplete_.begin());
        }
    }
}

void EventBuilder::layOut() {
    const Part& first = plan_.parts.front().second;
    if (first.fragment.eventId == db::midas::kHistogramEvent) {
        event_ = {.banks = first.banks, .eventId = first.fragment.eventId, .unixTime = first.fragment.unixTime};
        return;
    }
    const bool isLate = (plan_.info.flags & BuildInfo::kLate) != 0;
    event_ = {.eventId = isLate ? db::midas::kLateEvent : db::midas::kFillEvent,
              .unixTime = first.fragment.unixTime,
              .isFill = !isLate && plan_.info.fill >= 0,
              .damage = plan_.info.missing.empty() ? 0 : damage::kIncomplete};
    db::beginBuiltEvent(plan_.info, banks_);
    for (const auto& [lane, part] : plan_.parts) {
        db::addToBuiltEvent(part.banks, part.info, banks_);
        const Fragment& own = part.fragment;
        event_.damage |= static_cast<std::uint32_t>(part.info.damage);
        event_.counts.join(own.counts);
        // The event waits for its slowest crate.
        event_.timeline = own.timeline.processed > event_.timeline.processed ? own.timeline : event_.timeline;
    }
    event_.banks = banks_;
}

}  // namespace beambench::bench
