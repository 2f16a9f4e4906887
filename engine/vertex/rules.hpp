#pragma once

// What every backend must decide alike, to the bit: which lines take part, where they pass the beam, which are
// simultaneous, and how dense they are.

#include <cmath>

#include "beambench/vertex.hpp"
#include "engine/shared.hpp"

namespace beambench::vertex {

/// Places along the beam are counted in steps, 2^kStepBits from -maxZ to maxZ, so that they sort as integers.
inline constexpr unsigned kStepBits = 24;
/// A line's density comes from this many neighbours on each side at most, however busy its collision is.
inline constexpr std::uint32_t kNeighbours = 16;
/// After the seed, the lines are chosen anew and fitted this many times.
inline constexpr int kRefits = 2;
/// Lines are parallel if their matrix, divided by their number, has a smaller determinant: about 1 mrad of spread.
inline constexpr double kLeastDeterminant = 1e-6;

struct Plan {
    Cuts cuts;
    Beam beam;
    double stepsInMm = 0;
    std::uint32_t window = 0;  ///< Cuts::window, in steps
    /// How far a refit looks for lines, in steps. A forward line can pass the beam well outside the window, and
    /// yet near the vertex.
    std::uint32_t reach = 0;
};

/// Throws InputError.
[[nodiscard]] Plan makePlan(const Cuts& cuts, const Beam& beam, std::size_t lines);

/// A line through its point nearest to the beam, which is the origin of x and y, with a direction of length 1.
struct alignas(8) Path {
    float x;
    float y;
    float z;
    float dx;
    float dy;
    float dz;
};

struct alignas(16) Interval {
    double t;
    double half;
};

enum class Fate : std::uint8_t { Invalid, AlongBeam, Outside, Kept };
enum class Verdict : std::uint8_t { Parallel, FewLines, OffBeam, Duplicate, Debris, Accepted };

struct Approach {
    double x = 0;
    double y = 0;
    double z = 0;
};

BEAMBENCH_SHARED bool isValid(const Line& line) {
    constexpr double kLargest = 1e30;
    const float size = std::abs(line.dx) + std::abs(line.dy) + std::abs(line.dz);
    return std::abs(line.x) + std::abs(line.y) + std::abs(line.z) <= kLargest && size <= kLargest && size > 0 &&
           std::abs(line.t) <= kLargest && line.tErr >= 0 && line.tErr <= kLargest;
}

BEAMBENCH_SHARED double acrossSquared(const Line& line) {
    return (double{line.dx} * line.dx) + (double{line.dy} * line.dy);
}

BEAMBENCH_SHARED bool isAlongBeam(const Line& line) {
    return acrossSquared(line) < 1e-6 * line.dz * line.dz;
}

BEAMBENCH_SHARED Approach approachOf(const Line& line, const Beam& beam) {
    const double x = line.x - beam.x;
    const double y = line.y - beam.y;
    const double back = ((x * line.dx) + (y * line.dy)) / acrossSquared(line);
    return {x - (back * line.dx), y - (back * line.dy), line.z - (back * line.dz)};
}

struct Projection {
    Fate fate;
    std::uint32_t step;
};

BEAMBENCH_SHARED Projection project(const Line& line, const Plan& plan) {
    if (!isValid(line)) {
        return {Fate::Invalid, 0};
    }
    if (isAlongBeam(line)) {
        return {Fate::AlongBeam, 0};
    }
    const Approach at = approachOf(line, plan.beam);
    if (std::abs(at.z) >= plan.cuts.maxZ ||
        (at.x * at.x) + (at.y * at.y) > plan.cuts.maxImpact * plan.cuts.maxImpact) {
        return {Fate::Outside, 0};
    }
    return {Fate::Kept, static_cast<std::uint32_t>((at.z + plan.cuts.maxZ) * plan.stepsInMm)};
}

/// The path of a line, which must have passed the cuts.
BEAMBENCH_SHARED Path pathOf(const Line& line, const Beam& beam) {
    const Approach at = approachOf(line, beam);
    const double scale = 1 / std::sqrt(acrossSquared(line) + (double{line.dz} * line.dz));
    return {static_cast<float>(at.x),
            static_cast<float>(at.y),
            static_cast<float>(at.z),
            static_cast<float>(scale * line.dx),
            static_cast<float>(scale * line.dy),
            static_cast<float>(scale * line.dz)};
}

/// Readout frames that only touch do not overlap, even if a file has rounded their times. Equal times always do.
BEAMBENCH_SHARED bool overlap(double apart, double halves) {
    return apart <= 0.999 * halves;
}

BEAMBENCH_SHARED bool overlap(const Interval& a, const Interval& b) {
    return overlap(std::abs(a.t - b.t), a.half + b.half);
}

/// The number of a line's simultaneous neighbours on one side, and the steps to the last of them. If there are too
/// few, the steps are the whole window.
struct Reach {
    std::uint32_t lines;
    std::uint32_t steps;
};

/// The density is 0 for a line that is alone. A long time interval lowers it, since such a line may overlap
/// several collisions, and would merge them if it became their peak.
BEAMBENCH_SHARED float densityOf(const Reach& below, const Reach& above, double half) {
    const std::uint32_t others = below.lines + above.lines;
    const double blur = std::fmin(half * half, 1e28) + 1e-12;
    return others == 0 ? 0 : static_cast<float>((others + 1.0) / ((below.steps + above.steps + 1.0) * blur));
}

/// `total` is the number of lines in all the accepted fits of the same time.
BEAMBENCH_SHARED bool isDebris(std::uint32_t lines, bool isLargest, std::uint64_t total, const Cuts& cuts) {
    const bool significant =
        cuts.significance > 0 && lines > cuts.significance * std::sqrt(static_cast<double>(total));
    return !isLargest && lines < cuts.debrisLines && !significant;
}

/// Counts the dropped lines and the rejected peaks, by cause. The counters have the type that the GPU can add
/// atomically.
struct Tally {
    std::array<unsigned, 4> fates;
    std::array<unsigned, 6> verdicts;
};

/// A line goes to the vertex with the highest claim to it. 0 means that no vertex has one. This is the type that
/// the GPU can raise atomically.
using Claim = unsigned long long;

/// A vertex that passed all cuts.
struct Found {
    Vertex vertex;
    std::uint32_t peak = 0;  ///< the position of its peak's line in the input

    /// The vertex with more lines has the higher claim, and otherwise the one whose peak comes first.
    [[nodiscard]] BEAMBENCH_SHARED Claim claim() const { return (Claim{vertex.lines} << 32) | ~peak; }
    [[nodiscard]] static std::uint32_t peakOf(Claim claim) { return ~static_cast<std::uint32_t>(claim); }
};

/// Puts the vertices in their order. `claims` is empty, or has the highest claim to each line of the input.
[[nodiscard]] Result makeResult(std::vector<Found> found, std::span<const Claim> claims, const Tally& tally,
                                double fitSeconds);

}  // namespace beambench::vertex
