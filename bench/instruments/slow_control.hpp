#pragma once

#include <map>
#include <thread>

#include "bench/guarded.hpp"
#include "bench/instruments/rack.hpp"
#include "bench/status.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {

/// Polls the instruments into the database on a thread of its own, and raises alarms. Nothing waits for it, and
/// nothing that goes wrong in it is more than an alarm.
class SlowControl {
public:
    struct Status {
        std::vector<db::Reading> latest;
        std::vector<db::Alarm> alarms;  ///< the first 100 that were raised
        std::map<std::string, InstrumentAlarm> byName;
        std::uint64_t polls = 0;
    };

    /// The rack must outlive it.
    SlowControl(const Rack& rack, const Settings& settings, std::filesystem::path database,
                std::optional<std::int64_t> run, bool keepsAlarms = true);
    /// Stores the readings. Returns what is wrong, which it neither logs nor stores.
    [[nodiscard]] static std::string readOnce(const Rack& rack, const Settings& settings,
                                              const std::filesystem::path& database);

    [[nodiscard]] Status status() const { return status_.copy(); }
    /// After at least one poll.
    void stop();

private:
    void watch(const std::stop_token& stopping);
    void poll();
    void pollSupply(instruments::Supply& supply, db::Database& database);
    void pollThermometer(instruments::Scpi& thermometer);
    /// An alarm is raised when its message appears, and is over when that is empty.
    void set(const std::string& name, const std::string& message);

    const Rack& rack_;
    Settings settings_;
    std::filesystem::path path_;
    std::optional<std::int64_t> run_;
    bool keepsAlarms_;

    // The thread's own. What could not be stored waits for the next poll.
    std::optional<db::Database> database_;
    std::vector<db::Reading> readings_;
    std::vector<db::Alarm> alarms_;
    std::map<std::string, bool> raised_;
    double lastSetVolts_ = 0;

    Guarded<Status> status_;
    std::jthread thread_;
};

}  // namespace beambench::bench
