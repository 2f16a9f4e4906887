#pragma once

// The fit of one peak by a team of any width.
//
// With P = 1 - u u^T, a line through p is |P (v - p)| from v. The sum of the squares is least where
// (sum P) v = sum P p: six sums and three. Each thread keeps its own nine, and the team adds them up.

#include "engine/vertex/frame.hpp"

namespace beambench::vertex {

struct Vector {
    double x = 0;
    double y = 0;
    double z = 0;

    BEAMBENCH_SHARED Vector operator+(const Vector& b) const { return {x + b.x, y + b.y, z + b.z}; }
    BEAMBENCH_SHARED Vector operator-(const Vector& b) const { return {x - b.x, y - b.y, z - b.z}; }
    BEAMBENCH_SHARED Vector operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
    [[nodiscard]] BEAMBENCH_SHARED double dot(const Vector& b) const { return (x * b.x) + (y * b.y) + (z * b.z); }
};

struct Symmetric {
    double xx = 0;
    double xy = 0;
    double xz = 0;
    double yy = 0;
    double yz = 0;
    double zz = 0;

    BEAMBENCH_SHARED static Symmetric outer(const Vector& v) {
        return {v.x * v.x, v.x * v.y, v.x * v.z, v.y * v.y, v.y * v.z, v.z * v.z};
    }
    BEAMBENCH_SHARED Symmetric operator+(const Symmetric& b) const {
        return {xx + b.xx, xy + b.xy, xz + b.xz, yy + b.yy, yz + b.yz, zz + b.zz};
    }
    BEAMBENCH_SHARED Symmetric operator*(double f) const {
        return {xx * f, xy * f, xz * f, yy * f, yz * f, zz * f};
    }
    BEAMBENCH_SHARED Vector operator*(const Vector& v) const {
        return {rowX().dot(v), rowY().dot(v), rowZ().dot(v)};
    }

    [[nodiscard]] BEAMBENCH_SHARED Vector rowX() const { return {xx, xy, xz}; }
    [[nodiscard]] BEAMBENCH_SHARED Vector rowY() const { return {xy, yy, yz}; }
    [[nodiscard]] BEAMBENCH_SHARED Vector rowZ() const { return {xz, yz, zz}; }
    [[nodiscard]] BEAMBENCH_SHARED double trace() const { return xx + yy + zz; }
    [[nodiscard]] BEAMBENCH_SHARED Symmetric cofactors() const {
        return {(yy * zz) - (yz * yz), (xz * yz) - (xy * zz), (xy * yz) - (xz * yy),
                (xx * zz) - (xz * xz), (xy * xz) - (xx * yz), (xx * yy) - (xy * xy)};
    }
    /// The product of this matrix, `middle`, and this matrix again.
    [[nodiscard]] BEAMBENCH_SHARED Symmetric around(const Symmetric& middle) const {
        const Vector x = middle * rowX();
        const Vector y = middle * rowY();
        const Vector z = middle * rowZ();
        return {rowX().dot(x), rowX().dot(y), rowX().dot(z), rowY().dot(y), rowY().dot(z), rowZ().dot(z)};
    }
};

/// The shortest vector from a point to a line.
BEAMBENCH_SHARED Vector wayTo(const Path& path, const Vector& from) {
    const Vector direction{path.dx, path.dy, path.dz};
    const Vector apart = Vector{path.x, path.y, path.z} - from;
    return apart - (direction * direction.dot(apart));
}

struct Candidate {
    Verdict verdict = Verdict::FewLines;
    Vertex vertex;
    Vector seed;  ///< the vertex has the lines that pass within the pair cut of this point
};

/// What the fit sums over lines.
struct Sums {
    double lines = 0;
    Symmetric directions;  ///< the sum of u u^T
    Vector pull;

    BEAMBENCH_SHARED Sums operator+(const Sums& b) const {
        return {lines + b.lines, directions + b.directions, pull + b.pull};
    }
};

/// How the lines of a vertex are spread in space and in time.
struct Spread {
    Symmetric scatter;
    double lastStart = -HUGE_VAL;
    double firstEnd = HUGE_VAL;

    BEAMBENCH_SHARED Spread operator+(const Spread& b) const {
        return {scatter + b.scatter, greater(lastStart, b.lastStart), lesser(firstEnd, b.firstEnd)};
    }
};

template <class Team>
class PeakFit {
public:
    BEAMBENCH_SHARED PeakFit(const Team& team, const Frame& frame, std::uint32_t peak)
        : team_(team),
          frame_(frame),
          peak_(peak),
          near_(frame.within(frame.around(peak, frame.cellOf(peak, team)), peak, frame.plan.reach, team)) {}

    [[nodiscard]] BEAMBENCH_SHARED Candidate run() const {
        const Cuts& cuts = frame_.plan.cuts;
        Choice choice{
            frame_.within(near_, peak_, frame_.plan.window, team_), {0, 0, frame_.paths[peak_].z}, HUGE_VAL};
        Solution solution;
        for (int refit = 0; refit <= kRefits; ++refit) {
            if (refit > 0) {
                choice = choiceAbout(solution.at);
            }
            solution = solve(choice, refit == 0 ? 2 : cuts.minLines);
            if (solution.verdict != Verdict::Accepted) {
                return {solution.verdict, {}, {}};
            }
        }
        if ((solution.at.x * solution.at.x) + (solution.at.y * solution.at.y) >=
            cuts.beamRadius * cuts.beamRadius) {
            return {Verdict::OffBeam, {}, {}};
        }
        return {Verdict::Accepted, describe(choice, solution), choice.seed};
    }

    /// Calls `visit` with the position in the input of each line of a candidate that run() gave. The team's
    /// threads share the lines.
    template <class Visit>
    BEAMBENCH_SHARED void forLinesOf(const Candidate& candidate, const Visit& visit) const {
        forEach(choiceAbout(candidate.seed), [&](std::uint32_t line, const Path& /*path*/, const Vector& /*way*/) {
            visit(frame_.sources[line]);
        });
    }

private:
    /// Chooses the lines that are simultaneous with the peak and pass near a point.
    struct Choice {
        Around among;
        Vector seed;
        double squared;
    };

    struct Solution {
        Verdict verdict = Verdict::Accepted;
        std::uint32_t lines = 0;
        Symmetric matrix;
        Symmetric inverse;
        Vector at;
    };

    [[nodiscard]] BEAMBENCH_SHARED Choice choiceAbout(const Vector& seed) const {
        return {near_, seed, frame_.plan.cuts.pairCut * frame_.plan.cuts.pairCut};
    }

    /// Calls `visit` with each of this thread's lines, and the vector from the seed to it.
    template <class Visit>
    BEAMBENCH_SHARED void forEach(const Choice& choice, const Visit& visit) const {
        for (const Stretch& stretch : choice.among) {
            for (std::uint32_t line = stretch.first + team_.lane; line < stretch.end; line += team_.width) {
                const Path path = frame_.paths[line];
                const Vector way = wayTo(path, choice.seed);
                if (way.dot(way) < choice.squared && frame_.isWith(peak_, stretch, line)) {
                    visit(line, path, way);
                }
            }
        }
    }

    /// The sums are taken about the seed, which keeps them small.
    [[nodiscard]] BEAMBENCH_SHARED Solution solve(const Choice& choice, std::uint32_t minLines) const {
        Sums sums;
        forEach(choice, [&](std::uint32_t /*line*/, const Path& path, const Vector& way) {
            sums = sums + Sums{1, Symmetric::outer({path.dx, path.dy, path.dz}), way};
        });
        sums = team_.sum(sums);

        const auto lines = static_cast<std::uint32_t>(sums.lines);
        const Symmetric& uu = sums.directions;
        const Symmetric matrix{uu.yy + uu.zz, -uu.xy, -uu.xz, uu.xx + uu.zz, -uu.yz, uu.xx + uu.yy};
        const Symmetric cofactors = matrix.cofactors();
        const double determinant = matrix.rowX().dot(cofactors.rowX());
        if (lines < minLines) {
            return {Verdict::FewLines, lines, {}, {}, {}};
        }
        if (determinant < kLeastDeterminant * lines * lines * lines) {
            return {Verdict::Parallel, lines, {}, {}, {}};
        }
        const Symmetric inverse = cofactors * (1 / determinant);
        return {Verdict::Accepted, lines, matrix, inverse, choice.seed + (inverse * sums.pull)};
    }

    [[nodiscard]] BEAMBENCH_SHARED Vertex describe(const Choice& choice, const Solution& solution) const {
        Spread spread;
        const double origin = frame_.times[peak_].t;
        forEach(choice, [&](std::uint32_t line, const Path& path, const Vector& /*way*/) {
            const Interval time = frame_.times[line];
            spread = spread + Spread{Symmetric::outer(wayTo(path, solution.at)), time.t - origin - time.half,
                                     time.t - origin + time.half};
        });
        const auto [scatter, lastStart, firstEnd] = team_.sum(spread);

        // Lines come without errors, so their scatter stands in. The fit has used up 3 of their 2n measurements;
        // that share is put back at the mean variance, which also keeps the covariance of a few lines positive.
        const double measurements = 2.0 * solution.lines;
        const double variance = scatter.trace() / (measurements - 3);
        const Symmetric c = solution.inverse.around(scatter + (solution.matrix * (variance * 3 / measurements)));
        return {solution.at.x + frame_.plan.beam.x,    solution.at.y + frame_.plan.beam.y,  solution.at.z,
                origin + ((lastStart + firstEnd) / 2), std::abs(firstEnd - lastStart) / 2,  solution.lines,
                scatter.trace() / solution.lines,      {c.xx, c.xy, c.xz, c.yy, c.yz, c.zz}};
    }

    const Team& team_;
    const Frame& frame_;
    std::uint32_t peak_;
    Around near_;
};

/// The peaks in the order of their lines, each with its fit.
struct Fits {
    const std::uint32_t* peaks;
    const Candidate* candidates;
    std::uint32_t count;

    [[nodiscard]] BEAMBENCH_SHARED Found found(const Frame& frame, std::uint32_t index) const {
        return {candidates[index].vertex, frame.sources[peaks[index]]};
    }
};

/// Decides whether to keep one fit, by comparing it with the fits whose peaks are simultaneous with its own. A
/// duplicate still removes other fits, so each can be judged independently.
template <class Team>
BEAMBENCH_SHARED Verdict judge(const Team& team, const Frame& frame, const Fits& fits, std::uint32_t index) {
    if (fits.candidates[index].verdict != Verdict::Accepted) {
        return fits.candidates[index].verdict;
    }
    const std::uint32_t peak = fits.peaks[index];
    const Vertex& own = fits.candidates[index].vertex;
    bool smaller = false;
    bool duplicate = false;
    std::uint64_t total = 0;
    for (const Stretch& stretch : frame.around(peak, frame.cellOf(peak, team))) {
        const std::uint32_t first =
            bisect(0, fits.count, [&](std::uint32_t i) { return fits.peaks[i] < stretch.first; }, team);
        for (std::uint32_t i = first + team.lane; i < fits.count && fits.peaks[i] < stretch.end; i += team.width) {
            const Vertex& other = fits.candidates[i].vertex;
            if (fits.candidates[i].verdict != Verdict::Accepted || !frame.isWith(peak, stretch, fits.peaks[i])) {
                continue;
            }
            total += other.lines;
            if (other.lines > own.lines || (other.lines == own.lines && frame.isBefore(fits.peaks[i], peak))) {
                smaller = true;
                duplicate = duplicate || std::abs(other.z - own.z) < frame.plan.cuts.duplicateZ;
            }
        }
    }
    if (team.any(duplicate)) {
        return Verdict::Duplicate;
    }
    return isDebris(own.lines, !team.any(smaller), team.sum(total), frame.plan.cuts) ? Verdict::Debris
                                                                                     : Verdict::Accepted;
}

}  // namespace beambench::vertex
