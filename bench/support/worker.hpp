#pragma once

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace beambench::bench {

/// One thread for a job that comes again and again. malloc keeps freed memory apart for each thread, so a new
/// thread for each job would make the program grow.
template <class Result>
class Worker {
public:
    /// The last job must have ended. Destroying the worker waits for its job.
    template <class Job>
    [[nodiscard]] std::future<Result> start(Job job) {
        if (!thread_.joinable()) {
            thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
        }
        const std::scoped_lock lock(mutex_);
        job_ = std::packaged_task<Result()>(std::move(job));
        given_.notify_one();
        return job_.get_future();
    }

private:
    void serve(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (given_.wait(lock, stop, [this] { return job_.valid(); })) {
            std::packaged_task<Result()> job = std::exchange(job_, {});
            lock.unlock();
            job();
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable_any given_;
    std::packaged_task<Result()> job_;
    std::jthread thread_;
};

}  // namespace beambench::bench
