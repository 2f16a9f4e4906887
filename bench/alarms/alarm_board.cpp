#include "bench/alarms/alarm_board.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "bench/support/c_strings.hpp"
#include "bench/support/log.hpp"
#include "db/utc.hpp"

namespace beambench::bench {

bool AlarmBoard::raise(const std::string& name, const std::string& message, const std::string& remedy,
                       const std::string& command) {
    const Alarm alarm{name, db::utcNow(), message, remedy};
    const std::scoped_lock lock(mutex_);
    const auto known = std::ranges::find(alarms_, name, &Alarm::name);
    if (known != alarms_.end() && known->active) {
        known->message = message;
        return false;
    }
    std::erase_if(alarms_, [&](const Alarm& old) { return old.name == name; });
    alarms_.insert(alarms_.begin(), alarm);
    if (!command.empty()) {
        start(command, alarm);
    }
    return true;
}

// All texts go in as variables. So the shell never reads an alarm as a command, and other users cannot read the
// command in the list of processes.
void AlarmBoard::start(const std::string& command, const Alarm& alarm) {
    constexpr std::size_t kMostAtOnce = 256;
    std::erase_if(commands_, [](pid_t process) { return waitpid(process, nullptr, WNOHANG) != 0; });
    std::vector<std::string> words{"sh", "-c", R"(eval "unset BEAMBENCH_COMMAND; $BEAMBENCH_COMMAND")"};
    std::vector<std::string> variables{"BEAMBENCH_COMMAND=" + command, "BEAMBENCH_ALARM=" + alarm.name,
                                       "BEAMBENCH_MESSAGE=" + alarm.message, "BEAMBENCH_REMEDY=" + alarm.remedy};
    const std::vector<std::string> ours = variables;
    for (char* const* inherited = environ; *inherited != nullptr; ++inherited) {
        const std::string_view variable = *inherited;
        if (std::ranges::none_of(ours, [&](const std::string& own) {
                return variable.starts_with(own.substr(0, own.find('=') + 1));
            })) {
            variables.emplace_back(variable);
        }
    }
    // The command must not keep the run's sockets and files open.
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // If the command inherited a pipe, whoever reads our log would also have to wait for the command to end.
    if (struct stat log{}; fstat(STDERR_FILENO, &log) != 0 || S_ISFIFO(log.st_mode) || S_ISSOCK(log.st_mode)) {
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    }
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    // The command gets a session of its own, so that the Ctrl-C which ends a run does not end it too.
    posix_spawnattr_t attributes{};
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t process = 0;
    if (commands_.size() < kMostAtOnce &&
        posix_spawn(&process, "/bin/sh", &actions, &attributes, pointersTo(words).data(),
                    pointersTo(variables).data()) == 0) {
        commands_.push_back(process);
    } else {
        logWarning(fmt::format("alarms.command was not started for {}; {} earlier commands are still running",
                               alarm.name, commands_.size()));
    }
    posix_spawnattr_destroy(&attributes);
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
