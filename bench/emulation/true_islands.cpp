#include "bench/emulation/true_islands.hpp"

#include <algorithm>
#include <cmath>

namespace beambench::bench {
namespace {

/// The samples at which the positrons peak, among those where an island may start.
std::vector<double> peaksOf(const emulator::Shot& shot, const calo::Config& config) {
    std::vector<double> peaks;
    for (const emulator::Positron& positron : shot.positrons) {
        const double peak = std::round(positron.timeNs / shot.sampleNs);
        if (peak < config.samples && (peak < config.maskBegin || peak >= config.maskEnd)) {
            peaks.push_back(peak);
        }
    }
    return peaks;
}

}  // namespace

IslandCounts countIslands(const emulator::Shot& shot, std::span<const calo::Island> found,
                          const calo::Config& config) {
    const std::vector<double> peaks = peaksOf(shot, config);
    IslandCounts counts{.found = found.size()};
    std::vector<bool> seen(peaks.size());
    for (const calo::Island& island : found) {
        const auto first = std::ranges::lower_bound(peaks, island.firstSample) - peaks.begin();
        const auto end = std::ranges::lower_bound(peaks, island.firstSample + island.length) - peaks.begin();
        std::fill(seen.begin() + first, seen.begin() + end, true);
        counts.fakes += first == end ? 1 : 0;
    }
    bool matched = false;
    for (std::size_t i = 0; i < peaks.size(); ++i) {
        if (i == 0 || peaks[i] - peaks[i - 1] > 1.0 + config.presamples + config.postsamples) {
            ++counts.truth;
            matched = false;
        }
        counts.matched += seen[i] && !matched ? 1U : 0U;
        matched = matched || seen[i];
    }
    return counts;
}

}  // namespace beambench::bench
