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
        wasOut_.clear();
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
    bool anyBack = false;
    std::vector<bool> isOut;
    for (TriggerReceiver* crate : crates_) {
        const Readiness readiness = crate->readiness();
        anyReady = anyReady || readiness == Readiness::Ready;
        anyBusy = anyBusy || readiness == Readiness::Busy;
        anyBack = anyBack || (readiness != Readiness::Out && !wasOut_.empty() && wasOut_[isOut.size()]);
        isOut.push_back(readiness == Readiness::Out);
    }
    const std::uint64_t fills = beat.type == TriggerType::Muon ? 1 : 0;
    if (anyBusy || !anyReady) {
        counts_.throttled += fills;
        wasOut_ = anyReady || anyBusy || wasOut_.empty() ? wasOut_ : isOut;
        return;
    }
    counts_.fills += fills;
    Broadcast trigger{
        beat.type,
        firstClock_ + static_cast<std::uint64_t>(std::llround(beat.seconds * 1e9 / wire::wfd5::kClockTickNs)),
        sent_.at(static_cast<std::size_t>(beat.type))++};
    if (wasOut_.empty()) {
        trigger.timeStampReset = 0;
    } else if (anyBack) {
        // The broadcast comes at no fixed time, so the time stamps after it differ from those after any other.
        trigger.timeStampReset = trigger.clock - (11 * (1 + (timeStampResets_++ % 1000)));
    }
    wasOut_ = isOut;
    for (TriggerReceiver* crate : crates_) {
        crate->receive(trigger);
    }
}

}  // namespace beambench::emulator
