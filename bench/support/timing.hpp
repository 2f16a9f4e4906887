#pragma once

#include <chrono>
#include <vector>

#include "engine/signal/statistics.hpp"

namespace beambench::bench {

template <class Work>
double secondsFor(const Work& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median time of one `turn`, over as many as fit into `seconds`. A first turn to warm up is not counted.
template <class Work>
double medianSeconds(double seconds, const Work& turn) {
    turn();
    std::vector<double> times;
    for (double spent = 0; times.empty() || spent < seconds; spent += times.back()) {
        times.push_back(secondsFor(turn));
    }
    return signal::median(times);
}

}  // namespace beambench::bench
