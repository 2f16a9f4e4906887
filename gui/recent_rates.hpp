#pragma once

#include <deque>
#include <utility>

#include "bench/bench.hpp"

namespace beambench::gui {

/// A run's counters a few trains of fills ago.
class RecentRates {
public:
    struct Reading {
        double seconds = 0;
        double fills = 0;
        double rawBytes = 0;
        double storedBytes = 0;
        bench::StageSeconds stages;
    };

    /// Returns false if it is too soon after the last to be kept.
    bool add(const bench::RunStatus& run) {
        constexpr double kStepSeconds = 0.07;
        constexpr double kSpanSeconds = 4;
        if (std::exchange(runStarted_, run.header.startedUnixNs) != run.header.startedUnixNs) {
            readings_ = {{}};
        }
        if (run.seconds < now().seconds + kStepSeconds) {
            return false;
        }
        readings_.push_back({run.seconds, static_cast<double>(run.fills.written),
                             static_cast<double>(run.source.rawBytes), static_cast<double>(run.storedBytes),
                             run.stages});
        while (readings_[1].seconds <= run.seconds - kSpanSeconds) {
            readings_.pop_front();
        }
        return true;
    }

    [[nodiscard]] const Reading& now() const { return readings_.back(); }
    [[nodiscard]] const Reading& then() const { return readings_.front(); }
    [[nodiscard]] double perSecond(double Reading::* counter) const {
        return readings_.size() < 2 ? 0 : (now().*counter - then().*counter) / (now().seconds - then().seconds);
    }

private:
    std::int64_t runStarted_ = 0;
    std::deque<Reading> readings_{Reading()};
};

}  // namespace beambench::gui
