#pragma once

#include <cstdint>
#include <deque>

#include "bench/bench.hpp"
#include "gui/plot.hpp"

namespace beambench::gui {

/// Rates over the last minutes of a run, each averaged over a few trains of fills.
class ThroughputPlot final : public Plot {
public:
    ThroughputPlot();

    void showStatus(const bench::RunStatus& status);

private:
    struct Reading {
        double seconds;
        std::uint64_t fills;
        std::uint64_t rawBytes;
        std::uint64_t storedBytes;
    };

    void fitAxes() override;

    std::int64_t runStarted_ = 0;
    std::deque<Reading> recent_;
};

}  // namespace beambench::gui
