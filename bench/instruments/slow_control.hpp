#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "bench/alarms/alarm_log.hpp"
#include "bench/instruments/instrument_reader.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {

/// Polls the instruments into the database on a thread of its own, and raises alarms. No run waits for this
/// thread, and a failure in it only raises an alarm.
class SlowControl {
public:
    struct Status {
        std::vector<db::Reading> latest;
        db::Conditions conditions;
        std::map<std::string, db::ReadingRange> ranges;
        std::uint64_t polls = 0;
    };

    /// While this exists, the slow control polls nothing. A run then watches the same instruments.
    class Suspension {
    public:
        explicit Suspension(SlowControl& slow) : slow_(slow) { set(true); }
        Suspension(const Suspension&) = delete;
        Suspension& operator=(const Suspension&) = delete;
        ~Suspension() { set(false); }

    private:
        void set(bool suspended) {
            const std::scoped_lock lock(slow_.polling_);
            slow_.isSuspended_ = suspended;
        }

        SlowControl& slow_;
    };

    /// `devices` and `alarms` must outlive this object.
    SlowControl(const Instruments& devices, const Settings::Slow& limits, std::filesystem::path database,
                std::optional<std::int64_t> run, AlarmLog& alarms,
                InstrumentReader::Need need = InstrumentReader::Need::Nothing);

    /// Polls once and stores the readings. Returns the problems as text, without logging or storing them.
    [[nodiscard]] static std::string readOnce(const Instruments& devices, const Settings::Slow& limits,
                                              const std::filesystem::path& database);

    [[nodiscard]] Status status() const { return status_.copy(); }
    /// Ends the thread, once it has polled at least once.
    void stop();

private:
    void watch(const std::stop_token& stopping);
    void poll();
    /// Readings that cannot be stored are kept for the next call.
    void store(std::chrono::milliseconds patience);

    InstrumentReader reader_;
    std::chrono::duration<double> period_;
    std::filesystem::path path_;
    std::optional<std::int64_t> run_;
    AlarmLog& alarms_;
    std::vector<db::Reading> unstored_;  ///< only the thread uses this and failures_
    int failures_ = 0;
    Guarded<Status> status_;
    std::mutex polling_;
    bool isSuspended_ = false;
    std::jthread thread_;
};

}  // namespace beambench::bench
