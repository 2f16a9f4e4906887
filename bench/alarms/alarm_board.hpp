#pragma once

#include <sys/types.h>

#include <mutex>

#include "bench/api/bench.hpp"

namespace beambench::bench {

/// The alarms of a bench, across its runs. One stays until its cause is over and a person has acknowledged it.
class AlarmBoard {
public:
    /// Raises the alarm, or renews its message. Returns true if its cause is new, and then starts `command`, if
    /// any.
    bool raise(const std::string& name, const std::string& message, const std::string& remedy,
               const std::string& command);
    void clear(const std::string& name);
    void clearAll();
    /// An empty name acknowledges all alarms.
    void acknowledge(const std::string& name);

    [[nodiscard]] std::vector<Alarm> alarms() const;

private:
    void start(const std::string& command, const Alarm& alarm);
    void dropSettled();

    mutable std::mutex mutex_;
    std::vector<Alarm> alarms_;
    std::vector<pid_t> commands_;
};

}  // namespace beambench::bench
