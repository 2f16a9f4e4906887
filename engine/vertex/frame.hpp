#pragma once

// The lines of a call, sorted into cells of time and along the beam in each, as the CPU and the GPU both keep
// them.
//
// Steps that take a `Team` are shared by its `width` threads, of which the caller is number `lane`. All of them
// get the same answer from its any(), count() and sum(). The sum is of any type that has an operator +. Only a
// team that judges fits needs any().

#include "engine/vertex/rules.hpp"

namespace beambench::vertex {

struct Alone {
    static constexpr std::uint32_t width = 1;  // NOLINT(readability-identifier-naming): as in a warp's team
    static constexpr std::uint32_t lane = 0;   // NOLINT(readability-identifier-naming)

    BEAMBENCH_SHARED static bool any(bool value) { return value; }
    BEAMBENCH_SHARED static std::uint32_t count(bool value) { return value ? 1 : 0; }
    template <class T>
    BEAMBENCH_SHARED static T sum(T value) {
        return value;
    }
};

/// The first index from `first` on for which `below` is false, or `end`. In each round, every thread of the team
/// tests one index.
template <class Below, class Team = Alone>
BEAMBENCH_SHARED std::uint32_t bisect(std::uint32_t first, std::uint32_t end, const Below& below,
                                      const Team& team = {}) {
    while (first < end) {
        const std::uint32_t stride = ((end - first) / (team.width + 1)) + 1;
        const std::uint32_t own = first + ((team.lane + 1) * stride) - 1;
        first += stride * team.count(own < end && below(own));
        end = lesser(end, first + stride - 1);
    }
    return first;
}

/// The range of the times of some lines.
struct Extent {
    double earliest = HUGE_VAL;
    double latest = -HUGE_VAL;
    double shortest = HUGE_VAL;  ///< the smallest half-width of a line's time interval
    double longest = 0;

    BEAMBENCH_SHARED void add(const Interval& time) {
        earliest = lesser(earliest, time.t);
        latest = greater(latest, time.t);
        shortest = lesser(shortest, time.half);
        longest = greater(longest, time.half);
    }

    /// The range that covers both.
    BEAMBENCH_SHARED Extent operator+(const Extent& b) const {
        return {lesser(earliest, b.earliest), greater(latest, b.latest), lesser(shortest, b.shortest),
                greater(longest, b.longest)};
    }
};

/// Cells are as long as the longest interval, so that a line overlaps only those of its own cell and the two
/// beside it. Each readout frame of a regular series falls in the middle of its own cell.
class Grid {
public:
    static constexpr unsigned kCellBits = 38;

    BEAMBENCH_SHARED explicit Grid(const Extent& all)
        : earliest_(all.earliest),
          cellsInNs_(1 / greater(greater(2 * all.longest, 1e-30),
                                 (all.latest - all.earliest) / (std::uint64_t{1} << (kCellBits - 1)))) {}

    /// Lines are sorted by this key, and then by their position in the input.
    [[nodiscard]] BEAMBENCH_SHARED std::uint64_t keyOf(double t, std::uint32_t step) const {
        return static_cast<std::uint64_t>(
                   static_cast<std::int64_t>(std::floor(((t - earliest_) * cellsInNs_) + 0.5)))
                   << kStepBits |
               step;
    }

private:
    double earliest_;
    double cellsInNs_;
};

BEAMBENCH_SHARED std::uint32_t stepOf(std::uint64_t key) {
    return static_cast<std::uint32_t>(key) & ((1U << kStepBits) - 1);
}

/// A cell of time that holds at least one line.
struct Cell {
    std::uint32_t first;
    std::uint32_t end;
    Extent times;
};

/// The lines of one cell, and how they overlap a given time interval.
struct Stretch {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    bool allOverlap = false;
};

/// A line's own cell, and the two beside it.
using Around = std::array<Stretch, 3>;

struct Frame {
    Plan plan;
    const std::uint32_t* steps;
    const std::uint32_t* sources;  ///< each line's position in the input
    const Path* paths;
    const Interval* times;
    const float* densities;
    const Cell* cells;
    std::uint32_t cellCount;

    /// Compares two lines by their position along the beam, whatever their cells.
    [[nodiscard]] BEAMBENCH_SHARED bool isBefore(std::uint32_t a, std::uint32_t b) const {
        return steps[a] != steps[b] ? steps[a] < steps[b] : sources[a] < sources[b];
    }

    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t stepsBetween(std::uint32_t a, std::uint32_t b) const {
        return greater(steps[a], steps[b]) - lesser(steps[a], steps[b]);
    }

    template <class Team = Alone>
    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t cellOf(std::uint32_t line, const Team& team = {}) const {
        return bisect(0, cellCount, [&](std::uint32_t cell) { return cells[cell].end <= line; }, team);
    }

    /// The stretch is empty if there is no such cell, or if none of its lines can overlap `time`.
    [[nodiscard]] BEAMBENCH_SHARED Stretch stretchOf(std::uint32_t cell, const Interval& time) const {
        if (cell >= cellCount) {
            return {};
        }
        const Extent& own = cells[cell].times;
        const double early = own.earliest - time.t;
        const double late = time.t - own.latest;
        if (!overlap(greater(early, late), time.half + own.longest)) {
            return {};
        }
        return {cells[cell].first, cells[cell].end, overlap(-lesser(early, late), time.half + own.shortest)};
    }

    [[nodiscard]] BEAMBENCH_SHARED Around around(std::uint32_t line, std::uint32_t cell) const {
        const Interval time = times[line];
        return {stretchOf(cell, time), stretchOf(cell - 1, time), stretchOf(cell + 1, time)};
    }

    /// The parts of the stretches that are at most `reach` steps from a line.
    template <class Team>
    [[nodiscard]] BEAMBENCH_SHARED Around within(Around around, std::uint32_t line, std::uint32_t reach,
                                                 const Team& team) const {
        const std::uint32_t own = steps[line];
        for (Stretch& in : around) {
            in.first =
                bisect(in.first, in.end, [&](std::uint32_t other) { return steps[other] + reach < own; }, team);
            in.end =
                bisect(in.first, in.end, [&](std::uint32_t other) { return steps[other] <= own + reach; }, team);
        }
        return around;
    }

    /// Where `line` is or would be in a stretch.
    [[nodiscard]] BEAMBENCH_SHARED std::uint32_t placeIn(const Stretch& stretch, std::uint32_t line) const {
        return line >= stretch.first && line < stretch.end
                   ? line
                   : bisect(
                         stretch.first, stretch.end, [&](std::uint32_t other) { return isBefore(other, line); });
    }

    /// Whether `other`, a line of `stretch`, overlaps in time with `line`, for which the stretch was made.
    [[nodiscard]] BEAMBENCH_SHARED bool isWith(std::uint32_t line, const Stretch& stretch,
                                               std::uint32_t other) const {
        return stretch.allOverlap || overlap(times[line], times[other]);
    }
};

template <class Team>
BEAMBENCH_SHARED Cell makeCell(const Team& team, const Interval* times, std::uint32_t first, std::uint32_t end) {
    Extent extent;
    for (std::uint32_t line = first + team.lane; line < end; line += team.width) {
        extent.add(times[line]);
    }
    return {first, end, team.sum(extent)};
}

}  // namespace beambench::vertex
