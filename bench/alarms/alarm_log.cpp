#include "bench/alarms/alarm_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "bench/support/log.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

AlarmLog::AlarmLog(AlarmBoard& board, std::string command, std::filesystem::path database,
                   std::optional<std::int64_t> run)
    : board_(board),
      command_(std::move(command)),
      database_(std::move(database)),
      run_(run),
      thread_([this](const std::stop_token& stop) { keepStoring(stop); }) {}

AlarmLog::~AlarmLog() {
    for (const auto& [name, parts] : active_) {
        board_.clear(name);
    }
}

void AlarmLog::set(const std::string& name, const std::string& message, const std::string& remedy,
                   const std::set<std::string>& parts) {
    constexpr std::size_t kMostListed = 100;
    const std::scoped_lock lock(mutex_);
    if (message.empty()) {
        if (active_.erase(name) != 0) {
            board_.clear(name);
            logInfo(fmt::format("alarm {} is over", name));
        }
        return;
    }
    const auto [known, isNew] = active_.try_emplace(name);
    if (isNew || !std::ranges::includes(known->second, parts)) {
        known->second.insert(parts.begin(), parts.end());
        board_.clear(name);
    }
    if (!board_.raise(name, message, remedy, command_)) {
        return;
    }
    logWarning(fmt::format("alarm {}: {}. {}", name, message, remedy));
    unstored_.push_back({db::utcNow(), name, message});
    if (raised_.size() < kMostListed) {
        raised_.push_back(unstored_.back());
    }
    changed_.notify_all();
}

std::vector<db::Alarm> AlarmLog::raised() const {
    const std::scoped_lock lock(mutex_);
    return raised_;
}

void AlarmLog::keepStoring(const std::stop_token& stop) {
    constexpr std::chrono::seconds kPatience{2};
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !unstored_.empty(); })) {
        const std::vector<db::Alarm> alarms = std::exchange(unstored_, {});
        lock.unlock();
        try {
            db::Database database(database_, kPatience);
            db::SlowLog(database).add({}, alarms, run_);
            lock.lock();
        } catch (const std::exception& error) {
            if (stop.stop_requested()) {
                logWarning(fmt::format("some alarms are not stored: {}", error.what()));
                return;
            }
            lock.lock();
            unstored_.insert(unstored_.begin(), alarms.begin(), alarms.end());
            changed_.wait_for(lock, stop, kPatience, [] { return false; });
        }
    }
}

}  // namespace beambench::bench
