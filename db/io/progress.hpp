#pragma once

// Reports how far long jobs have got, to whoever watches.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace beambench::db {

struct ProgressReport {
    std::string_view task;
    double share = 0;  ///< the part that is done, from 0 to 1
    double seconds = 0;
    std::optional<double> secondsLeft;
};

/// It is called on the working threads, one call at a time. A null report means that the job has ended.
using ProgressWatcher = void (*)(const ProgressReport*);
void watchProgress(ProgressWatcher watcher);

/// While it exists, it hears of the jobs of the thread that made it. It may throw to end such a job. When one has
/// ended it hears an empty task, and must not throw.
class ThreadProgress {
public:
    using Hear = std::function<void(std::string_view task, double share)>;

    explicit ThreadProgress(Hear hear);
    ThreadProgress(const ThreadProgress&) = delete;
    ThreadProgress& operator=(const ThreadProgress&) = delete;
    ~ThreadProgress();

private:
    friend class Progress;

    Hear hear_;
    ThreadProgress* outer_;
};

/// The progress of one job. If jobs overlap, as a step and its file reading do, the watcher hears only of the
/// first that reports.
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

    /// Counts one more of `all` items as done. Any thread may call it.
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
