#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace beambench {

/// Returns `wanted`, or the number of cores if that is 0.
inline unsigned threadCount(unsigned wanted = 0) {
    return wanted != 0 ? wanted : std::max(std::thread::hardware_concurrency(), 1U);
}

/// Calls work(0) to work(count - 1) on several threads, one of which is the caller's. The first exception stops
/// the work, and is thrown again to the caller.
template <class Work>
void inParallel(std::size_t count, const Work& work, unsigned threads = threadCount()) {
    std::atomic<std::size_t> next = 0;
    const auto share = [&] {
        try {
            for (std::size_t i = next++; i < count; i = next++) {
                work(i);
            }
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> others;
    while (others.size() + 1 < std::min<std::size_t>(count, threads)) {
        others.push_back(std::async(std::launch::async, share));
    }
    share();
    for (std::future<void>& other : others) {
        other.get();
    }
}

}  // namespace beambench
