#include "bench/readout/recordings/pretrigger.hpp"

#include <algorithm>
#include <cmath>

#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kFewestPulses = 5;

/// Where a waveform's largest pulse leaves the baseline, and where it has half of its height.
struct Edge {
    double foot = 0;
    double middle = 0;
};

/// Nothing if the waveform has no clear pulse.
std::optional<Edge> edgeOf(std::span<const std::int16_t> samples, std::uint32_t window) {
    constexpr std::size_t kFirstSamples = 5;
    constexpr double kClearPulse = 12;  // times the median step between neighbours, which is about the noise
    constexpr double kFoot = 0.05;
    if (samples.size() <= kFirstSamples) {
        return std::nullopt;
    }
    std::vector<double> steps;
    for (std::size_t i = 1; i < std::clamp<std::size_t>(window, 2, samples.size()); ++i) {
        steps.push_back(std::abs(samples[i] - samples[i - 1]));
    }
    const double baseline = signal::median(std::vector<double>(samples.begin(), samples.begin() + kFirstSamples));
    const auto top = std::ranges::max_element(samples, {}, [&](double own) { return std::abs(own - baseline); });
    const double height = *top - baseline;
    if (std::abs(height) < kClearPulse * (signal::median(steps) + 0.5)) {
        return std::nullopt;
    }
    const auto lastBelow = [&](double share) {
        auto sample = top;
        while (sample != samples.begin() && (*sample - baseline) / height > share) {
            --sample;
        }
        return static_cast<double>(sample - samples.begin());
    };
    return Edge{lastBelow(kFoot), lastBelow(0.5)};
}

/// The samples before one channel's pulses, if most of them begin within the window and at about the same place.
std::optional<double> quietSamplesOf(std::vector<Edge> edges, std::uint32_t window) {
    constexpr double kMostJitter = 16;
    const std::size_t all = edges.size();
    std::erase_if(edges, [&](const Edge& own) { return own.foot + 1 >= window; });
    if (edges.size() < kFewestPulses || 2 * edges.size() <= all) {
        return std::nullopt;
    }
    std::ranges::sort(edges, {}, &Edge::middle);
    if (edges[3 * edges.size() / 4].middle - edges[edges.size() / 4].middle > kMostJitter) {
        return std::nullopt;
    }
    // A pulse begins before its foot can be seen, so the time that it takes to rise is kept free as well.
    const auto quietOf = [](const Edge& own) { return std::max(0.0, own.foot - (own.middle - own.foot) - 1); };
    std::ranges::sort(edges, {}, quietOf);
    return quietOf(edges[edges.size() / 10]);
}

}  // namespace

std::optional<std::uint32_t> shortPretriggerOf(db::FillReader& file, std::uint32_t window) {
    constexpr std::size_t kMostFills = 500;
    constexpr std::size_t kMostSamples = std::size_t{1} << 26;
    const std::size_t fills = std::min({kMostFills, kMostSamples / file.fillSamples(), file.content().fills});
    if (fills < kFewestPulses) {
        return std::nullopt;
    }
    const std::size_t length = file.content().samples;
    std::vector<std::vector<Edge>> edges(file.content().channels.size());
    std::vector<std::int16_t> fill(file.fillSamples());
    for (std::size_t count = 0; count < fills; ++count) {
        const std::optional<db::FillReader::Record> record = file.next(fill);
        for (std::size_t c = 0; record && c < edges.size(); ++c) {
            if (record->onlyChannel.value_or(c) != c) {
                continue;
            }
            if (const std::optional<Edge> edge = edgeOf(std::span(fill).subspan(c * length, length), window)) {
                edges[c].push_back(*edge);
            }
        }
    }
    double least = HUGE_VAL;
    for (const std::vector<Edge>& own : edges) {
        least = std::min(least, quietSamplesOf(own, window).value_or(HUGE_VAL));
    }
    return std::isfinite(least) ? std::optional(static_cast<std::uint32_t>(least)) : std::nullopt;
}

}  // namespace beambench::bench
