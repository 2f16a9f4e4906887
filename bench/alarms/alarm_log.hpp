#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "bench/alarms/alarm_board.hpp"
#include "db/sqlite/slow_log.hpp"

namespace beambench::bench {

/// The alarms of one run, procedure or `slow watch`. Each is put on the board, logged and stored, and starts the
/// alarm command. Any thread may call, and no call waits for the database or the command.
class AlarmLog {
public:
    AlarmLog(AlarmBoard& board, std::string command, std::filesystem::path database,
             std::optional<std::int64_t> run);
    AlarmLog(const AlarmLog&) = delete;
    AlarmLog& operator=(const AlarmLog&) = delete;
    /// Marks every alarm's cause as over, since the run or procedure has ended.
    ~AlarmLog();

    /// An empty message says that all is well. `parts` are the crates or channels that it is about: an alarm that
    /// spreads to another is raised again.
    void set(const std::string& name, const std::string& message, const std::string& remedy = "",
             const std::set<std::string>& parts = {});
    /// The first 100 alarms that were raised.
    [[nodiscard]] std::vector<db::Alarm> raised() const;

private:
    void keepStoring(const std::stop_token& stop);

    AlarmBoard& board_;
    std::string command_;
    std::filesystem::path database_;
    std::optional<std::int64_t> run_;
    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::map<std::string, std::set<std::string>> active_;  ///< each active alarm, with all the parts it has named
    std::vector<db::Alarm> raised_;
    std::vector<db::Alarm> unstored_;
    std::jthread thread_;
};

}  // namespace beambench::bench
