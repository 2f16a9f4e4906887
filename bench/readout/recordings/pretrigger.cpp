#include "bench/readout/recordings/pretrigger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/support/log.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

using Edge = PretriggerSurvey::Edge;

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
    if (edges.size() < PretriggerSurvey::kFewestPulses || 2 * edges.size() <= all) {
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

void PretriggerSurvey::add(std::size_t channel, std::span<const std::int16_t> samples) {
    if (const std::optional<Edge> edge = edgeOf(samples, window_)) {
        edges_[channel].push_back(*edge);
    }
}

std::optional<std::uint32_t> PretriggerSurvey::quietSamples() const {
    double least = HUGE_VAL;
    for (const std::vector<Edge>& own : edges_) {
        least = std::min(least, quietSamplesOf(own, window_).value_or(HUGE_VAL));
    }
    return std::isfinite(least) ? std::optional(static_cast<std::uint32_t>(least)) : std::nullopt;
}

std::optional<std::uint32_t> shortPretriggerOf(db::FillReader& file, std::uint32_t window) {
    constexpr std::size_t kMostSamples = std::size_t{1} << 26;
    const std::size_t fills =
        std::min({PretriggerSurvey::kEnoughFills, kMostSamples / file.fillSamples(), file.content().fills});
    if (fills < PretriggerSurvey::kFewestPulses) {
        return std::nullopt;
    }
    const std::size_t length = file.content().samples;
    const std::size_t channels = file.content().channels.size();
    PretriggerSurvey survey(channels, window);
    std::vector<std::int16_t> fill(file.fillSamples());
    for (std::size_t count = 0; count < fills; ++count) {
        const std::optional<db::FillReader::Record> record = file.next(fill);
        for (std::size_t c = 0; record && c < channels; ++c) {
            if (record->onlyChannel.value_or(c) == c) {
                survey.add(c, std::span(fill).subspan(c * length, length));
            }
        }
    }
    return survey.quietSamples();
}

std::optional<std::uint32_t> pedestalWindowFor(const Settings& settings, const std::string& name,
                                               std::optional<std::uint32_t> quiet) {
    constexpr std::uint32_t kShortest = 4;
    const std::uint32_t window = settings.calo.engine.pedestalSamples;
    const bool isDefault =
        window == calo::Config().pedestalSamples && !settings.typed.contains("calo.pedestal_samples");
    if (quiet && (!isDefault || *quiet < kShortest)) {
        logWarning(
            fmt::format("{} has only {} samples before its pulses, but calo.pedestal_samples is {}, so its "
                        "pedestals and heights will be wrong",
                        name, *quiet, window));
        return std::nullopt;
    }
    return quiet;
}

}  // namespace beambench::bench
