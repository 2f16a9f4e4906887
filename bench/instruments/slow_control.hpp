#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "bench/alarms/alarm_log.hpp"
#include "bench/instruments/instrument_reader.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {

/// Polls the instruments into the database on a thread of its own, and raises alarms. Nothing waits for it, and
/// nothing that goes wrong in it is more than an alarm.
class SlowControl {
public:
    struct Status {
        std::vector<db::Reading> latest;
        db::Conditions conditions;
        std::map<std::string, db::ReadingRange> ranges;
        std::uint64_t polls = 0;
    };

    /// The devices and the alarms must outlive it.
    SlowControl(const Instruments& devices, const Settings& settings, std::filesystem::path database,
                std::optional<std::int64_t> run, AlarmLog& alarms,
                InstrumentReader::Need need = InstrumentReader::Need::Nothing);

    /// Stores the readings. Returns what is wrong, which it neither logs nor stores.
    [[nodiscard]] static std::string readOnce(const Instruments& devices, const Settings& settings,
                                              const std::filesystem::path& database);

    [[nodiscard]] Status status() const { return status_.copy(); }
    /// After at least one poll.
    void stop();

private:
    void watch(const std::stop_token& stopping);
    void poll();
    /// What cannot be stored waits for the next call.
    void store(std::chrono::milliseconds patience);

    InstrumentReader reader_;
    std::chrono::duration<double> period_;
    std::filesystem::path path_;
    std::optional<std::int64_t> run_;
    AlarmLog& alarms_;
    std::vector<db::Reading> unstored_;  ///< the thread's own, as is the next
    int failures_ = 0;
    Guarded<Status> status_;
    std::jthread thread_;
};

}  // namespace beambench::bench
