#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

namespace beambench::bench {

/// Counts the time in which a run has had beam. A gap between two events is a pause, and does not count, if it is
/// longer than a second, and than 20 usual gaps.
class BeamClock {
public:
    /// Call it often, with the time in the run and the number of its events so far.
    void look(double seconds, std::uint64_t events) {
        if (events == events_) {
            return;
        }
        const double gap = seconds - lastEventAt_.value_or(seconds);
        if (lastEventAt_ && gap <= std::max(1.0, eventsInBeam_ > 0 ? 20 * seconds_ / eventsInBeam_ : 0)) {
            seconds_ += gap;
            eventsInBeam_ += static_cast<double>(events - events_);
        } else if (lastEventAt_ && eventsInBeam_ < kEnoughToJudge && events == events_ + 1) {
            // Single events that are seconds apart come from a slow source, such as cosmic rays.
            seconds_ += gap;
            ++eventsInBeam_;
        }
        lastEventAt_ = seconds;
        events_ = events;
    }

    [[nodiscard]] double seconds() const { return seconds_; }
    /// The events a second while there was beam. NaN while that is not known.
    [[nodiscard]] double rate() const { return seconds_ > 0 ? eventsInBeam_ / seconds_ : NAN; }

private:
    static constexpr double kEnoughToJudge = 5;

    std::optional<double> lastEventAt_;
    std::uint64_t events_ = 0;
    double eventsInBeam_ = 0;
    double seconds_ = 0;
};

}  // namespace beambench::bench
