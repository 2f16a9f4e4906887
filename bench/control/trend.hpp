#pragma once

#include <deque>
#include <mutex>

#include "bench/api/status.hpp"
#include "bench/api/table.hpp"

namespace beambench::bench {

/// The rate and the dead time of a bench's live runs, over the last hours. Any thread may call.
class Trend {
public:
    static constexpr double kStepSeconds = 5;
    static constexpr double kKeptSeconds = 12 * 3600;

    /// Call it often during a run. `unixSeconds` is the present time.
    void follow(const RunStatus& run, double unixSeconds);
    /// At most about a thousand rows, each for a stretch of one run: its end in Unix seconds, the run, its events
    /// a second, and its dead time in %.
    [[nodiscard]] Table since(double unixSeconds) const;

private:
    /// The totals of a run at one time.
    struct Totals {
        double unixSeconds = 0;
        std::uint32_t run = 0;
        double seconds = 0;
        double events = 0;
        double deadSeconds = 0;  ///< NaN if it is not known
    };

    mutable std::mutex mutex_;
    std::deque<Totals> totals_;
};

}  // namespace beambench::bench
