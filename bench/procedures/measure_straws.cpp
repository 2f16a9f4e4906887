// The measurement "straws": how often each straw of a tracker sees a particle, how often it fires without one, and
// how early or late its signals are.

#include <algorithm>
#include <numbers>
#include <numeric>

#include "bench/hits/straw_decoder.hpp"
#include "bench/procedures/measures.hpp"
#include "bench/procedures/test_stand.hpp"
#include "drivers/wire/fc7.hpp"
#include "engine/fitting/likelihood.hpp"
#include "engine/parallel.hpp"

namespace beambench::bench {
namespace {

using wire::fc7::kStepNs;

/// A straw's hits by their time after the start counter's signal, with a bin for each step of the TDC.
struct DriftSpectrum {
    double firstNs = 0;
    std::vector<double> counts;

    [[nodiscard]] double nsOf(std::size_t bin) const { return firstNs + (static_cast<double>(bin) * kStepNs); }
    [[nodiscard]] double meanOf(std::size_t first, std::size_t bins) const {
        const std::span some = std::span(counts).subspan(first, bins);
        return std::accumulate(some.begin(), some.end(), 0.0) / static_cast<double>(bins);
    }
};

/// A particle that passes the wire gives its signal at once, so the spectrum starts with an edge at the straw's
/// offset. This fits a step that is blurred by a Gaussian, on a flat background.
std::optional<fitting::Solution> fitLeadingEdge(const DriftSpectrum& spectrum) {
    constexpr std::size_t kPlateauBins = 32;
    constexpr std::size_t kEdgeBins = 8;
    constexpr double kFewestInBin = 1;
    const std::size_t bins = spectrum.counts.size();
    double low = HUGE_VAL;
    double high = 0;
    for (std::size_t first = 0; first + kPlateauBins <= bins; ++first) {
        high = std::max(high, spectrum.meanOf(first, kPlateauBins));
        low = std::min(low, spectrum.meanOf(first, kPlateauBins));
    }
    std::size_t rise = 0;
    while (rise + kEdgeBins < bins && spectrum.meanOf(rise, kEdgeBins) < (low + high) / 2) {
        ++rise;
    }
    // An edge at the very start of the window may really lie before it.
    if (high - low < kFewestInBin || rise == 0) {
        return std::nullopt;
    }
    const double guessNs = spectrum.nsOf(rise + (kEdgeBins / 2));
    std::vector<fitting::Observed> observed;
    for (std::size_t bin = 0; bin < std::min(bins, rise + kEdgeBins + kPlateauBins); ++bin) {
        observed.push_back({spectrum.counts[bin]});
    }
    const auto values = [&](std::span<const double> p, std::span<double> expected) {
        for (std::size_t bin = 0; bin < expected.size(); ++bin) {
            const double risen = std::erfc((p[0] - spectrum.nsOf(bin)) / (std::numbers::sqrt2 * p[1])) / 2;
            // The small constant keeps a single early hit from making the likelihood zero.
            expected[bin] = high * ((p[2] * risen) + p[3] + 1e-3);
        }
    };
    return fitting::solve(observed, {.values = values, .free = {0, 1, 2, 3}, .notNegative = {3}},
                          std::array{guessNs, 2.5, 1 - (low / high), low / high});
}

Observation describeEdge(const DriftSpectrum& spectrum) {
    constexpr std::size_t kJoinedBins = 8;
    const std::optional<fitting::Solution> edge = fitLeadingEdge(spectrum);
    const fitting::Measured offset = edge ? edge->measured(0) : fitting::Measured{NAN, NAN};
    Observation own{{{"offset", offset.value},
                     {"offset_error", offset.error},
                     {"edge_width", edge ? std::abs(edge->values[1]) : NAN}}};
    for (std::size_t first = 0; first + kJoinedBins <= spectrum.counts.size(); first += kJoinedBins) {
        own.curve.push_back({(spectrum.nsOf(first) + spectrum.nsOf(first + kJoinedBins - 1)) / 2,
                             spectrum.meanOf(first, kJoinedBins) / kStepNs});
    }
    return own;
}

Observations measureStraws(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    const Settings::Crate::Tracker& window = settings.crate.tracker;
    const double firstNs = kStepNs * std::ceil(window.earliestNs / kStepNs);
    const auto binOf = [&](double ns) { return static_cast<std::size_t>(std::max(ns - firstNs, 0.0) / kStepNs); };
    const std::size_t straws = tested.map().size();
    std::vector spectra(straws, DriftSpectrum{firstNs, std::vector<double>(binOf(window.latestNs) + 1)});
    std::vector<double> inTime(straws);
    std::vector<double> stray(straws);
    std::vector<double> fills(straws);
    StrawDecoder decoder(tested.map(), window);
    tested.stand().lab().needBeam(true);
    tested.acquireEvents(settings, settings.procedure.triggers, Acquisition::Trigger::Software,
                         [&](const SourceInfo& /*source*/, const RawEvent& event) {
                             if (!event.crate) {
                                 return;
                             }
                             for (std::size_t c = 0; c < straws; ++c) {
                                 fills[c] += decoder.canRead(*event.crate, tested.map()[c].slot) ? 1 : 0;
                             }
                             for (const StrawHit& hit : decoder.decode(*event.crate)) {
                                 ++(hit.particles > 0 ? inTime : stray)[hit.channel];
                                 if (hit.particles == 1) {
                                     ++spectra[hit.channel].counts[binOf(hit.afterStartNs)];
                                 }
                             }
                         });
    tested.stand().lab().needBeam(false);

    constexpr double kFewestUsualHits = 100;
    const std::vector<double> usual = usualCounts(tested.map(), inTime);
    if (std::ranges::max(fills) > 0 && std::ranges::max(usual) < kFewestUsualHits) {
        throw NotAvailable("too few particles came through the start counter and the straws");
    }
    std::vector<Observation> each(channels.size());
    inParallel(channels.size(), [&](std::size_t i) { each[i] = describeEdge(spectra[channels[i]]); });
    Observations found;
    for (std::size_t i = 0; const std::uint32_t c : channels) {
        Observation& own = each[i++];
        if (fills[c] > 0) {
            own.values["hits"] = inTime[c] / fills[c];
            own.values["relative_hits"] = inTime[c] / usual[c];
            own.values["noise_rate"] = 1e6 * stray[c] / fills[c] / wire::fc7::kWindowNs;
            found[c] = std::move(own);
        }
    }
    return found;
}

}  // namespace

Measure strawMeasure() {
    return {.name = "straws",
            .take = measureStraws,
            .quantities = {{"hits", "1/fill"},
                           {"relative_hits"},
                           {"noise_rate", "kHz"},
                           {"offset", "ns"},
                           {"offset_error", "ns"},
                           {"edge_width", "ns"}},
            .curves = {"Drift-time spectra", "time after the start counter (ns)", "hits per ns"},
            .needsStraws = true};
}

}  // namespace beambench::bench
