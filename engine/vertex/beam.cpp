#include <algorithm>

#include "engine/signal/statistics.hpp"
#include "engine/vertex/rules.hpp"

namespace beambench::vertex {
namespace {

/// A line seen along z: the points with nx x + ny y = offset.
struct Trace {
    double nx;
    double ny;
    double offset;

    [[nodiscard]] double distanceTo(const Beam& beam) const {
        return std::abs((nx * beam.x) + (ny * beam.y) - offset);
    }
};

std::vector<Trace> sampleOf(std::span<const Line> lines) {
    constexpr std::size_t kEnough = 20000;
    std::vector<Trace> traces;
    for (std::size_t i = 0; i < lines.size(); i += (lines.size() / kEnough) | 1) {
        if (const Line& line = lines[i]; isValid(line) && !isAlongBeam(line)) {
            const double across = std::sqrt(acrossSquared(line));
            const double nx = -line.dy / across;
            const double ny = line.dx / across;
            traces.push_back({nx, ny, (nx * line.x) + (ny * line.y)});
        }
    }
    return traces;
}

template <class Weight>
std::optional<Beam> cross(std::span<const Trace> traces, const Weight& weightOf) {
    double xx = 0;
    double xy = 0;
    double yy = 0;
    Beam pull;
    for (const Trace& trace : traces) {
        const double weight = weightOf(trace);
        xx += weight * trace.nx * trace.nx;
        xy += weight * trace.nx * trace.ny;
        yy += weight * trace.ny * trace.ny;
        pull = {pull.x + (weight * trace.nx * trace.offset), pull.y + (weight * trace.ny * trace.offset)};
    }
    const double determinant = (xx * yy) - (xy * xy);
    if (determinant <= kLeastDeterminant * (xx + yy) * (xx + yy)) {
        return std::nullopt;
    }
    return Beam{((yy * pull.x) - (xy * pull.y)) / determinant, ((xx * pull.y) - (xy * pull.x)) / determinant};
}

}  // namespace

std::optional<Beam> findBeam(std::span<const Line> lines) {
    constexpr int kRounds = 25;
    const std::vector<Trace> traces = sampleOf(lines);
    std::optional<Beam> beam = cross(traces, [](const Trace& /*trace*/) { return 1.0; });
    // Stray lines count for less in each round: they get Cauchy weights, on the scale of the median distance.
    for (int round = 0; beam && round < kRounds; ++round) {
        const Beam last = *beam;
        std::vector<double> distances(traces.size());
        std::ranges::transform(traces, distances.begin(),
                               [&](const Trace& trace) { return trace.distanceTo(last); });
        const double scale = std::max(2 * signal::median(std::move(distances)), 1e-3);
        beam = cross(traces, [&](const Trace& trace) {
                   const double far = trace.distanceTo(last) / scale;
                   return 1 / (1 + (far * far));
               }).value_or(last);
    }
    return beam;
}

}  // namespace beambench::vertex
