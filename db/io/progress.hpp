#pragma once

// How far long jobs are, for whoever watches.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace beambench::db {

struct ProgressReport {
    std::string_view task;
    double share = 0;  ///< from 0 to 1
    double seconds = 0;
    std::optional<double> secondsLeft;
};

/// Called on the threads that work, one at a time; with null when the job that it was told of has ended.
using ProgressWatcher = void (*)(const ProgressReport*);
void watchProgress(ProgressWatcher watcher);

/// One job. Of jobs that overlap, such as a step and what it reads, the watcher hears of the first to report.
class Progress {
public:
    explicit Progress(std::string task) : task_(std::move(task)) {}
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    template <class Done, class All>
    void set(Done done, All all) {
        setShare(static_cast<double>(done) / static_cast<double>(all));
    }

    /// One more of `all` is done. Any thread may call it.
    void countOne(std::uint64_t all) { set(++done_, all); }

private:
    void setShare(double share);

    std::string task_;
    std::atomic<std::uint64_t> done_ = 0;
    double firstShare_ = 0;
    double share_ = 0;
    std::chrono::steady_clock::time_point began_;
};

}  // namespace beambench::db
