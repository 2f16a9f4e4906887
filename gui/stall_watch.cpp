#include "gui/stall_watch.hpp"

#include <sys/resource.h>

#include <cmath>
#include <utility>

namespace beambench::gui {
namespace {

constexpr std::chrono::milliseconds kBeat{5};

double inMs(std::chrono::duration<double, std::milli> time) {
    return time.count();
}

}  // namespace

StallWatch::StallWatch() : witness_([this](const std::stop_token& stop) { witness(stop); }) {
    QObject::connect(&timer_, &QTimer::timeout, [this] { beat(); });
    timer_.start(kBeat);
}

StallWatch::Use StallWatch::useNow() {
    rusage used{};
    getrusage(RUSAGE_THREAD, &used);
    timespec cpu{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-union-access): the C library declares it so
    return {Clock::now(), inMs(std::chrono::seconds(cpu.tv_sec) + std::chrono::nanoseconds(cpu.tv_nsec)),
            used.ru_majflt};
}

void StallWatch::witness(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        std::this_thread::sleep_for(kBeat);
        const Clock::time_point now = Clock::now();
        pause_ = std::max(pause_.load(), now - witnessSeenAt_.load() - kBeat);
        witnessSeenAt_ = now;
    }
}

void StallWatch::beat() {
    constexpr double kPauseMs = 50;
    const Use now = useNow();
    const Use before = std::exchange(last_, now);
    // After a pause, this thread may wake before the witness does.
    const Clock::duration ongoing = now.at - witnessSeenAt_.load() - kBeat;
    const Stall stall{inMs(now.at - before.at), now.cpuMs - before.cpuMs, now.diskFaults - before.diskFaults,
                      inMs(std::max(pause_.exchange({}), ongoing)), shown_};
    if (stall.ms > longest_.ms) {
        longest_ = stall;
    }
    if (stall.ms > longestOwn_.ms && stall.diskFaults == 0 && stall.machineMs < kPauseMs) {
        longestOwn_ = stall;
    }
}

void StallWatch::report(QJsonObject& to) {
    timer_.stop();
    to["longest_stall_ms"] = std::round(longest_.ms);
    to["longest_stall_in"] = longest_.shown;
    to["longest_stall_cpu_ms"] = std::round(longest_.cpuMs);
    to["longest_stall_disk_faults"] = static_cast<qint64>(longest_.diskFaults);
    to["longest_stall_machine_paused_ms"] = std::round(longest_.machineMs);
    to["longest_own_stall_ms"] = std::round(longestOwn_.ms);
    to["longest_own_stall_in"] = longestOwn_.shown;
}

}  // namespace beambench::gui
