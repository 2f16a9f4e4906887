#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace beambench::bench {

/// Calls work(0) to work(count - 1) on all cores. The first exception ends it, and is passed on.
template <class Work>
void inParallel(std::size_t count, const Work& work) {
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> threads;
    while (threads.size() < std::min<std::size_t>(count, std::max(std::thread::hardware_concurrency(), 1U))) {
        threads.push_back(std::async(std::launch::async, [&] {
            try {
                for (std::size_t i = next++; i < count; i = next++) {
                    work(i);
                }
            } catch (...) {
                next = count;
                throw;
            }
        }));
    }
    for (std::future<void>& thread : threads) {
        thread.get();
    }
}

}  // namespace beambench::bench
