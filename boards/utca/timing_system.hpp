#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "boards/utca/timing.hpp"

namespace beambench::emulator {

/// A trigger as the timing system sends it. Each crate gives it a number of its own.
struct Broadcast {
    wire::wfd5::TriggerType type = wire::wfd5::TriggerType::Muon;
    std::uint64_t clock = 0;
    /// Counts the triggers of its type, so that a crate that missed some still sees the same beam.
    std::uint64_t index = 0;
    /// If set, a time-stamp reset was broadcast at this clock, since the trigger before.
    std::optional<std::uint64_t> timeStampReset;
};

class TriggerReceiver {
public:
    enum class Readiness : std::uint8_t { Ready, Busy, Out };

    TriggerReceiver() = default;
    TriggerReceiver(const TriggerReceiver&) = delete;
    TriggerReceiver& operator=(const TriggerReceiver&) = delete;
    virtual ~TriggerReceiver() = default;

    /// A crate that nobody reads, or that has an error, is out, as if its operator had masked it. So it does not
    /// hold the other crates up.
    [[nodiscard]] virtual Readiness readiness() = 0;
    virtual void receive(const Broadcast& trigger) = 0;
};

/// Sends the same triggers to many crates. It holds a trigger back if any crate is busy, or if all are out. It
/// broadcasts a time-stamp reset at its start, and when a crate that was out is back, as its operator would.
class TimingSystem {
public:
    struct Counts {
        std::uint64_t fills = 0;
        std::uint64_t throttled = 0;
    };

    /// The crates must outlive the timing system, which sends nothing until send() is called.
    TimingSystem(const TriggerPattern& pattern, std::uint64_t firstClock, std::vector<TriggerReceiver*> crates);

    /// Starts the pattern again, and stops after that many muon fills. With 0 it only stops, and no trigger is
    /// sent after it has returned.
    void send(std::uint64_t fills);
    [[nodiscard]] Counts counts() const;

private:
    using Clock = std::chrono::steady_clock;

    void beat(const std::stop_token& stop);
    void fire(const Beat& beat);

    TriggerPattern pattern_;
    std::uint64_t firstClock_;
    std::vector<TriggerReceiver*> crates_;

    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    TtcSource source_;
    Clock::time_point start_;
    std::uint64_t wanted_ = 0;
    Counts counts_;
    std::vector<bool> wasOut_;  ///< for each crate, at the last trigger; empty before the first
    std::uint64_t timeStampResets_ = 0;
    std::array<std::uint64_t, 5> sent_{};  ///< the triggers so far, by type
    std::jthread thread_;
};

}  // namespace beambench::emulator
