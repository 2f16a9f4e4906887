#include "boards/utca/timing_system.hpp"

#include <cmath>

namespace beambench::emulator {

using wire::wfd5::TriggerType;

TimingSystem::TimingSystem(const TriggerPattern& pattern, std::uint64_t firstClock,
                           std::vector<TriggerReceiver*> crates)
    : pattern_(pattern),
      firstClock_(firstClock),
      crates_(std::move(crates)),
      source_(pattern, false),
      thread_([this](const std::stop_token& stop) { beat(stop); }) {}

void TimingSystem::send(std::uint64_t fills) {
    const std::scoped_lock lock(mutex_);
    wanted_ = fills;
    if (fills > 0) {
        source_ = TtcSource(pattern_, false);
        start_ = Clock::now();
        counts_ = {};
        sent_ = {};
    }
    changed_.notify_all();
}

TimingSystem::Counts TimingSystem::counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
}

void TimingSystem::beat(const std::stop_token& stop) {
    // The mutex is released between triggers, even when they are overdue.
    while (!stop.stop_requested()) {
        std::unique_lock lock(mutex_);
        if (!changed_.wait(lock, stop, [&] { return counts_.fills < wanted_; })) {
            return;
        }
        const Beat next = source_.next();
        const Clock::time_point start = start_;
        const auto isOutdated = [&] { return start != start_ || wanted_ == 0; };
        if (!changed_.wait_until(lock, stop, start + std::chrono::duration<double>(next.seconds), isOutdated) &&
            !stop.stop_requested()) {
            source_.advance();
            fire(next);
        }
    }
}

void TimingSystem::fire(const Beat& beat) {
    using Readiness = TriggerReceiver::Readiness;
    bool anyReady = false;
    bool anyBusy = false;
    for (TriggerReceiver* crate : crates_) {
        const Readiness readiness = crate->readiness();
        anyReady = anyReady || readiness == Readiness::Ready;
        anyBusy = anyBusy || readiness == Readiness::Busy;
    }
    const std::uint64_t fills = beat.type == TriggerType::Muon ? 1 : 0;
    if (anyBusy || !anyReady) {
        counts_.throttled += fills;
        return;
    }
    counts_.fills += fills;
    const Broadcast trigger{
        beat.type,
        firstClock_ + static_cast<std::uint64_t>(std::llround(beat.seconds * 1e9 / wire::wfd5::kClockTickNs)),
        sent_.at(static_cast<std::size_t>(beat.type))++};
    for (TriggerReceiver* crate : crates_) {
        crate->receive(trigger);
    }
}

}  // namespace beambench::emulator
