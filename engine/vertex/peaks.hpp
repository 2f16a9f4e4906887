#pragma once

// Computes each line's density, and whether it is a peak. Neither step visits a whole window for every line.

#include "engine/vertex/frame.hpp"

namespace beambench::vertex {

/// Moves away from a line along the beam through one stretch, stopping at each line in its window that overlaps it
/// in time.
class Walk {
public:
    BEAMBENCH_SHARED Walk(const Frame& frame, std::uint32_t line, const Stretch& stretch, bool upward)
        : stretch_(stretch), line_(line), stride_(upward ? 1 : UINT32_MAX) {
        const std::uint32_t place = frame.placeIn(stretch, line);
        const bool own = place == line && line < stretch.end;
        at_ = upward && !own ? place - 1 : place;
        advance(frame);
    }

    /// The distance from the starting line, or UINT32_MAX at the end of the walk.
    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t steps() const { return steps_; }

    BEAMBENCH_SHARED void advance(const Frame& frame) {
        for (at_ += stride_; at_ >= stretch_.first && at_ < stretch_.end; at_ += stride_) {
            steps_ = frame.stepsBetween(line_, at_);
            if (steps_ > frame.plan.window) {
                break;
            }
            if (frame.isWith(line_, stretch_, at_)) {
                return;
            }
        }
        steps_ = UINT32_MAX;
    }

private:
    Stretch stretch_;
    std::uint32_t line_;
    std::uint32_t stride_;
    std::uint32_t at_ = 0;
    std::uint32_t steps_ = 0;
};

BEAMBENCH_SHARED Reach walkFrom(const Frame& frame, std::uint32_t line, const Around& around, bool upward) {
    std::array<Walk, 3> walks{Walk(frame, line, around[0], upward), Walk(frame, line, around[1], upward),
                              Walk(frame, line, around[2], upward)};
    Reach reach{0, 0};
    for (; reach.lines < kNeighbours; ++reach.lines) {
        Walk* nearest = walks.data();
        for (Walk& walk : walks) {
            nearest = walk.steps() < nearest->steps() ? &walk : nearest;
        }
        if (nearest->steps() == UINT32_MAX) {
            return {reach.lines, frame.plan.window};
        }
        reach.steps = nearest->steps();
        nearest->advance(frame);
    }
    return reach;
}

/// A shortcut for a line that overlaps all of its own cell and no other, as in a readout frame.
BEAMBENCH_SHARED Reach countFrom(const Frame& frame, std::uint32_t line, const Stretch& own, bool upward) {
    const std::uint32_t most = lesser(kNeighbours, upward ? own.end - 1 - line : line - own.first);
    const auto stepsTo = [&](std::uint32_t nth) {
        return frame.stepsBetween(line, upward ? line + nth : line - nth);
    };
    if (most == kNeighbours && stepsTo(most) <= frame.plan.window) {
        return {most, stepsTo(most)};
    }
    return {bisect(0, most, [&](std::uint32_t nth) { return stepsTo(nth + 1) <= frame.plan.window; }),
            frame.plan.window};
}

BEAMBENCH_SHARED float densityAt(const Frame& frame, std::uint32_t line, std::uint32_t cell) {
    const Around around = frame.around(line, cell);
    const double half = frame.times[line].half;
    if (around[0].allOverlap && around[1].end == 0 && around[2].end == 0) {
        return densityOf(countFrom(frame, line, around[0], false), countFrom(frame, line, around[0], true), half);
    }
    return densityOf(walkFrom(frame, line, around, false), walkFrom(frame, line, around, true), half);
}

/// Whether a simultaneous line in the window is denser, or as dense and before it, among the `most` nearest on
/// each side in a stretch. The search goes outward, and for nearly every line it ends at once.
BEAMBENCH_SHARED bool isBeatenIn(const Frame& frame, std::uint32_t line, const Stretch& stretch,
                                 std::uint32_t most = UINT32_MAX) {
    const std::uint32_t place = frame.placeIn(stretch, line);
    const float own = frame.densities[line];
    const auto isNear = [&](std::uint32_t other) {
        return other >= stretch.first && other < stretch.end &&
               frame.stepsBetween(line, other) <= frame.plan.window;
    };
    for (std::uint32_t away = 0; away < most; ++away) {
        const std::uint32_t below = place - 1 - away;
        const std::uint32_t above = place + away;
        const bool nearBelow = isNear(below);
        const bool nearAbove = isNear(above);
        if ((nearBelow && frame.densities[below] >= own && frame.isWith(line, stretch, below)) ||
            (nearAbove && frame.densities[above] > own && frame.isWith(line, stretch, above))) {
            return true;
        }
        if (!nearBelow && !nearAbove) {
            break;
        }
    }
    return false;
}

/// A quick test that rules out most lines.
BEAMBENCH_SHARED bool mayBePeak(const Frame& frame, std::uint32_t line, std::uint32_t cell) {
    const Stretch own{frame.cells[cell].first, frame.cells[cell].end, false};
    return frame.densities[line] > 0 && !isBeatenIn(frame, line, own, kNeighbours);
}

/// The full test, for a line that has passed mayBePeak.
BEAMBENCH_SHARED bool isPeak(const Frame& frame, std::uint32_t line, std::uint32_t cell) {
    const Around around = frame.around(line, cell);
    return !isBeatenIn(frame, line, around[0]) && !isBeatenIn(frame, line, around[1]) &&
           !isBeatenIn(frame, line, around[2]);
}

}  // namespace beambench::vertex
