#include "db/io/progress.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

namespace beambench::db {
namespace {

struct Audience {
    std::atomic<ProgressWatcher> watcher = nullptr;
    std::mutex mutex;
    const Progress* heard = nullptr;
};

Audience& audience() {
    static Audience instance;
    return instance;
}

ThreadProgress*& listenerOfThread() {
    thread_local ThreadProgress* listener = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
    return listener;
}

}  // namespace

ThreadProgress::ThreadProgress(Hear hear)
    : hear_(std::move(hear)), outer_(std::exchange(listenerOfThread(), this)) {}

ThreadProgress::~ThreadProgress() {
    listenerOfThread() = outer_;
}

void watchProgress(ProgressWatcher watcher) {
    audience().watcher = watcher;
}

Progress::~Progress() {
    if (const ThreadProgress* listener = listenerOfThread()) {
        listener->hear_("", 1);
    }
    const std::scoped_lock lock(audience().mutex);
    if (audience().heard == this) {
        audience().heard = nullptr;
        if (const ProgressWatcher watcher = audience().watcher) {
            watcher(nullptr);
        }
    }
}

void Progress::setShare(double share) {
    share = share >= 0 ? std::min(share, 1.0) : 0;
    if (const ThreadProgress* listener = listenerOfThread()) {
        listener->hear_(task_, share);
    }
    const ProgressWatcher watcher = audience().watcher;
    if (watcher == nullptr) {
        return;
    }
    const std::scoped_lock lock(audience().mutex);
    const auto now = std::chrono::steady_clock::now();
    // The estimate of the time left starts afresh when a job goes through its input a second time.
    if (audience().heard == nullptr || (audience().heard == this && share < share_ - 0.5)) {
        audience().heard = this;
        began_ = now;
        firstShare_ = share_ = share;
    }
    if (audience().heard == this) {
        share_ = std::max(share_, share);
        ProgressReport report{task_, share_, std::chrono::duration<double>(now - began_).count()};
        if (share_ > firstShare_) {
            report.secondsLeft = report.seconds * (1 - share_) / (share_ - firstShare_);
        }
        watcher(&report);
    }
}

}  // namespace beambench::db
