#include "bench/alarms/alarm_board.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "bench/log.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

bool AlarmBoard::raise(const std::string& name, const std::string& message, const std::string& remedy,
                       const std::string& command) {
    const Alarm alarm{name, db::utcNow(), message, remedy};
    {
        const std::scoped_lock lock(mutex_);
        const auto known = std::ranges::find(alarms_, name, &Alarm::name);
        if (known != alarms_.end() && known->active) {
            known->message = message;
            return false;
        }
        std::erase_if(alarms_, [&](const Alarm& old) { return old.name == name; });
        alarms_.insert(alarms_.begin(), alarm);
    }
    if (!command.empty()) {
        start(command, alarm);
    }
    return true;
}

// The alarm's texts go in as arguments and then as variables, so the shell never reads them as commands.
void AlarmBoard::start(const std::string& command, const Alarm& alarm) {
    constexpr std::size_t kMostAtOnce = 8;
    std::erase_if(commands_, [](pid_t process) { return waitpid(process, nullptr, WNOHANG) != 0; });
    std::vector<std::string> words{
        "sh",
        "-c",
        R"(BEAMBENCH_ALARM=$1 BEAMBENCH_MESSAGE=$2 BEAMBENCH_REMEDY=$3 exec sh -c "$0" </dev/null >&2)",
        command,
        alarm.name,
        alarm.message,
        alarm.remedy};
    std::vector<char*> arguments;
    std::ranges::transform(words, std::back_inserter(arguments), [](std::string& word) { return word.data(); });
    arguments.push_back(nullptr);
    // It must not keep the run's sockets and files open.
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    pid_t process = 0;
    if (commands_.size() < kMostAtOnce &&
        posix_spawn(&process, "/bin/sh", &actions, nullptr, arguments.data(), environ) == 0) {
        commands_.push_back(process);
    } else {
        logWarning("alarms.command was not started for " + alarm.name + "; are eight of them still running?");
    }
    posix_spawn_file_actions_destroy(&actions);
}

void AlarmBoard::dropSettled() {
    std::erase_if(alarms_, [](const Alarm& alarm) { return alarm.acknowledged && !alarm.active; });
}

void AlarmBoard::clear(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    for (Alarm& alarm : alarms_) {
        alarm.active = alarm.active && alarm.name != name;
    }
    dropSettled();
}

void AlarmBoard::clearAll() {
    for (const Alarm& alarm : alarms()) {
        clear(alarm.name);
    }
}

void AlarmBoard::acknowledge(const std::string& name) {
    const std::scoped_lock lock(mutex_);
    for (Alarm& alarm : alarms_) {
        alarm.acknowledged = alarm.acknowledged || name.empty() || alarm.name == name;
    }
    dropSettled();
}

std::vector<Alarm> AlarmBoard::alarms() const {
    const std::scoped_lock lock(mutex_);
    return alarms_;
}

}  // namespace beambench::bench
