// The pulser is not triggered, so its flat-topped pulses must be found in the data. Their times are taken from the
// channel that shows them best. Averaging over those times measures the other channels to a fraction of their
// noise.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/procedures/measures.hpp"
#include "bench/procedures/test_stand.hpp"
#include "bench/support/moments.hpp"

namespace beambench::bench {
namespace {

enum class Phase : std::uint8_t { Edge, Top, Base };

std::vector<Phase> phasesOf(std::span<const std::int16_t> samples, double sign) {
    constexpr std::size_t kEdgeSamples = 12;
    std::vector<Phase> phases(samples.size(), Phase::Edge);
    const auto [least, most] = std::ranges::minmax(samples);
    const double middle = (least + most) / 2.0;
    const auto isHigh = [&](std::size_t i) { return sign * (samples[i] - middle) > 0; };
    for (std::size_t begin = 0, end = 0; begin < samples.size(); begin = end) {
        while (end < samples.size() && isHigh(end) == isHigh(begin)) {
            ++end;
        }
        for (std::size_t i = begin + kEdgeSamples; i + kEdgeSamples < end; ++i) {
            phases[i] = isHigh(begin) ? Phase::Top : Phase::Base;
        }
    }
    return phases;
}

struct PulserResponse {
    Moments top;
    Moments base;

    void add(std::span<const std::int16_t> samples, std::span<const Phase> phases) {
        for (std::size_t i = 0; i < samples.size(); ++i) {
            if (phases[i] != Phase::Edge) {
                (phases[i] == Phase::Top ? top : base).add(samples[i]);
            }
        }
    }
    [[nodiscard]] bool isKnown() const { return top.count() > 1 && base.count() > 1; }
    [[nodiscard]] double height() const { return isKnown() ? top.mean() - base.mean() : 0; }
    /// The magnitude of the height that remains once noise is allowed for.
    [[nodiscard]] double certainHeight() const {
        return isKnown() ? std::max(std::abs(height()) - (3 * std::hypot(top.meanError(), base.meanError())), 0.0)
                         : 0;
    }
};

}  // namespace

Observations measurePulser(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    const double sign = signOf(settings.calo.usualPolarity());
    const std::uint32_t own = channels.at(0);
    std::vector<PulserResponse> responses(tested.map().size());
    bool hasData = false;
    tested.stand().startPulser(pulseTrainFor(settings));
    tested.acquire(settings, settings.procedure.triggers, Acquisition::Trigger::Software,
                   [&](const Samples& samples) {
                       std::vector<Phase> best;
                       double highest = 0;
                       for (const auto& input : samples) {
                           if (!input.empty()) {
                               const std::vector<Phase> phases = phasesOf(input, sign);
                               PulserResponse response;
                               response.add(input, phases);
                               best = response.certainHeight() > highest ? phases : best;
                               highest = std::max(highest, response.certainHeight());
                           }
                       }
                       for (std::size_t c = 0; c < responses.size() && !best.empty(); ++c) {
                           responses[c].add(samples[c], best);
                       }
                       hasData = hasData || !samples[own].empty();
                   });
    if (!hasData) {
        return {};
    }
    const auto strongest = std::ranges::max_element(responses, {}, &PulserResponse::certainHeight);
    const bool miswired = strongest->certainHeight() > responses[own].certainHeight();
    Observation found{{{"height", sign * responses[own].height()},
                       {"strongest", sign * strongest->height()},
                       {"miswired", miswired ? 1 : 0}}};
    const double height = std::abs(strongest->height());
    const auto arrival = strongest - responses.begin();
    *strongest = {};
    const auto victim = std::ranges::max_element(responses, {}, &PulserResponse::certainHeight);
    found.values["crosstalk"] = height > 0 ? 100 * victim->certainHeight() / height : 0;
    if (miswired) {
        found.note = fmt::format("its cable leads to channel {}", arrival);
    } else if (victim->certainHeight() > 0) {
        found.note = fmt::format("most crosstalk on channel {}", victim - responses.begin());
    }
    return {{own, found}};
}

}  // namespace beambench::bench
