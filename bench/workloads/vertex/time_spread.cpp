#include "bench/workloads/vertex/time_spread.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "engine/vertex/rules.hpp"

namespace beambench::bench {
namespace {

/// The event, z at the beam, and the time.
using Passage = std::tuple<std::uint32_t, double, double>;

/// The times between some lines and their neighbours in z.
struct TimeGaps {
    TimeGaps(const std::vector<Passage>& sorted, double windowMm) {
        constexpr std::size_t kMostProbes = 2000;
        constexpr std::size_t kMostGaps = 4'000'000;
        // A prime stride visits the lines in a scattered order, so that it does no harm to stop early.
        constexpr std::size_t kStride = 2'147'483'647;
        for (; probes < std::min(kMostProbes, sorted.size()) && gaps.size() < kMostGaps; ++probes) {
            const Passage& probe = sorted[probes * kStride % sorted.size()];
            const auto [event, z, t] = probe;
            const auto last = std::ranges::upper_bound(sorted, Passage{event, z + windowMm, HUGE_VAL});
            for (auto other = std::ranges::lower_bound(sorted, Passage{event, z - windowMm, -HUGE_VAL});
                 other != last; ++other) {
                if (&*other != &probe) {
                    gaps.push_back(std::abs(std::get<2>(*other) - t));
                }
            }
        }
        std::ranges::sort(gaps);
    }

    [[nodiscard]] std::size_t within(double ns) const {
        return static_cast<std::size_t>(std::ranges::upper_bound(gaps, ns) - gaps.begin());
    }

    /// The first gap from `ns` on, beyond which one three times as long brings few more pairs.
    [[nodiscard]] double levelFrom(double ns) const {
        while (static_cast<double>(within(3 * ns)) > 1.15 * static_cast<double>(within(ns))) {
            ns *= 1.2;
        }
        return ns;
    }

    std::vector<double> gaps;
    std::size_t probes = 0;
};

}  // namespace

double measureTimeSpread(std::span<const vertex::Line> lines, std::span<const std::uint32_t> events,
                         const vertex::Beam& beam, double windowMm) {
    // Counts level off at about two sigmas of a line's time. Two lines are joined within twice the result.
    constexpr double kMargin = 1.5;
    std::vector<Passage> passages;
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (isValid(lines[i]) && !isAlongBeam(lines[i])) {
            passages.emplace_back(events.empty() ? 0 : events[i], approachOf(lines[i], beam).z, lines[i].t);
        }
    }
    const bool inTimeOrder = std::ranges::is_sorted(passages, {}, [](const Passage& p) { return std::get<2>(p); });
    std::ranges::sort(passages);
    const TimeGaps pairs(passages, windowMm);
    const std::size_t equal = pairs.within(0);
    if (equal == pairs.gaps.size()) {
        return 0;
    }
    if (2 * equal < pairs.probes) {
        // From the gap within which a line has two neighbours on average, as in the smallest vertex.
        return kMargin * pairs.levelFrom(
                             pairs.gaps[std::max(equal, std::min(2 * pairs.probes, pairs.gaps.size() * 9 / 10))]);
    }
    // Times repeat: they are exact, or were measured by a clock whose step is near the resolution. Only in the
    // second case do lines that are very close in z often lie one step apart.
    const double step = pairs.gaps[equal];
    if (const TimeGaps closest(passages, windowMm / 8); 2 * closest.within(1.5 * step) <= 3 * closest.within(0)) {
        return 0;
    }
    const double level = pairs.levelFrom(step);
    const auto [first, last] = std::ranges::minmax(passages, {}, [](const Passage& p) { return std::get<2>(p); });
    // Collisions at one z, listed in turn with a few exact times, look the same.
    const bool spansAll = 10 * level > std::get<2>(last) - std::get<2>(first);
    return spansAll && inTimeOrder ? 0 : kMargin * level;
}

}  // namespace beambench::bench
