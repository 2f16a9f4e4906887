#pragma once

#include <atomic>
#include <deque>

#include "bench/readout/digitizer.hpp"
#include "bench/support/guarded.hpp"
#include "drivers/instruments/python_device.hpp"

namespace beambench::bench {

/// The events that a user's Python code yields. If that code throws, it is started again. If it stays away for too
/// long, the source reports a stall.
class PythonSource final : public Source {
public:
    /// Waits for the first event, which gives the records' shape. `whileWaiting` is called often, and may throw to
    /// give up. Throws DeviceError.
    PythonSource(const Settings& settings, const std::function<void()>& whileWaiting);

    /// Call it before read(), which then calls `whileWaiting` often.
    void aimAt(const Acquisition& acquisition, std::function<void()> whileWaiting) {
        acquisition_ = acquisition;
        whileWaiting_ = std::move(whileWaiting);
    }

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override;
    void stop() override { stopping_ = true; }
    [[nodiscard]] SourceCounts counts() const override { return counts_.copy(); }

private:
    using Clock = std::chrono::steady_clock;
    using Seconds = std::chrono::duration<double>;

    struct Arrived {
        std::vector<std::int16_t> samples;  ///< as the engine takes them
        Clock::time_point at;
        std::int64_t unixNs = 0;
    };

    /// Asks for one event, and adds it to waiting_ if it comes.
    void fetch();
    void fetchOrRecover();
    void noteTrouble(const std::string& cause);
    void describe(const Settings& settings);
    void handOver(const Arrived& arrived, const wire::Reserve& reserve,
                  const std::function<void(const RawEvent&)>& deliver);

    instruments::PythonDevice device_;
    Seconds timeout_;
    Seconds giveUp_;
    Acquisition acquisition_;
    std::function<void()> whileWaiting_;
    instruments::PythonDevice::Format format_;
    SourceInfo info_;
    std::atomic<bool> stopping_ = false;
    Guarded<SourceCounts> counts_;

    std::deque<Arrived> waiting_;
    bool isStarted_ = false;
    bool hasEnded_ = false;
    Clock::time_point openedAt_ = Clock::now();
    Clock::time_point heardAt_ = openedAt_;  ///< when the user's code last yielded anything
    Clock::time_point restartAt_;
    std::uint64_t triggered_ = 0;
    std::uint64_t lostSinceLast_ = 0;
};

}  // namespace beambench::bench
