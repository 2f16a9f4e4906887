#include "engine/peaks/peaks.hpp"

#include <numeric>

#include "engine/peaks/pulse_scan.hpp"

namespace beambench::peaks {
namespace {

class RawSignal {
public:
    RawSignal(const Trace& trace, double threshold)
        : trace_(trace),
          cut_(static_cast<int>(std::clamp(std::floor(threshold + (trace.sign * trace.pedestal)), -1e6, 1e6))) {}

    [[nodiscard]] double operator[](Place at) const { return trace_.sign * (sampleAt(at) - trace_.pedestal); }

    [[nodiscard]] Place nextBeyond(Place from, Place to) const {
        constexpr Place kBlock = 64;
        for (; from < to; ++from) {
            if (trace_.sign * sampleAt(from) > cut_) {
                return from;
            }
            for (; from + kBlock < to && from % kBlock == 0 && isQuiet(from + 1, kBlock); from += kBlock) {
            }
        }
        return to;
    }

private:
    [[nodiscard]] std::int16_t sampleAt(Place at) const {
        return trace_.samples[static_cast<std::size_t>(at - trace_.first)];
    }

    /// This loop has no branch, so the compiler makes it work on many samples at once.
    [[nodiscard]] bool isQuiet(Place first, Place count) const {
        std::int16_t least = INT16_MAX;
        std::int16_t most = INT16_MIN;
        for (Place at = first; at < first + count; ++at) {
            least = std::min(least, sampleAt(at));
            most = std::max(most, sampleAt(at));
        }
        return (trace_.sign > 0 ? most : -least) <= cut_;
    }

    const Trace& trace_;
    int cut_;  ///< a sample is beyond the threshold if the sample times its sign is above this
};

struct FilteredSignal {
    std::span<const double> values;
    double threshold;

    [[nodiscard]] double operator[](Place at) const { return values[static_cast<std::size_t>(at)]; }
    [[nodiscard]] Place nextBeyond(Place from, Place to) const {
        for (; from < to && (*this)[from] <= threshold; ++from) {
        }
        return std::min(from, to);
    }
};

/// The signal after pole-zero correction, in which each decaying pulse has become a step that stays. It is kept as
/// running sums.
class Steps {
public:
    explicit Steps(std::span<const double> sums) : sums_(sums) {}

    [[nodiscard]] double operator[](Place at) const { return meanBefore(at + 1, 1); }
    /// Before the record's first sample, the signal is 0.
    [[nodiscard]] double meanBefore(Place end, Place count) const {
        const auto sumBefore = [&](Place at) { return sums_[static_cast<std::size_t>(std::max<Place>(at, 0))]; };
        return (sumBefore(end) - sumBefore(end - count)) / static_cast<double>(count);
    }

    /// Where the signal rises through `level`, searched from `at` towards `first` or `end`.
    [[nodiscard]] double crossingNear(Place at, double level, Place first, Place end) const {
        for (; at > first && (*this)[at - 1] >= level; --at) {
        }
        for (; at < end && (*this)[at] < level; ++at) {
        }
        if (at >= end || (*this)[at - 1] >= level) {
            return NAN;
        }
        return static_cast<double>(at) - (((*this)[at] - level) / ((*this)[at] - (*this)[at - 1]));
    }

private:
    std::span<const double> sums_;
};

}  // namespace

void Finder::measure(const Rules& rules, const Trace& trace, std::span<const Region> regions,
                     std::vector<Peak>& found) {
    if (rules.filter == Filter::Trapezoid) {
        measureSteps(rules, trace, found);
        return;
    }
    const RawSignal signal(trace, rules.threshold);
    PulseScan scan(signal, rules, trace);
    if (rules.gate == Gate::Trigger) {
        found.push_back(scan.atTrigger());
        return;
    }
    for (const Region region : regions) {
        scan.findIn(region, found);
    }
}

// The trapezoid is the difference between two moving means of the steps, which lie a flat top apart.
void Finder::measureSteps(const Rules& rules, const Trace& trace, std::vector<Peak>& found) {
    const Place length = std::ssize(trace.samples);
    const Place rise = rules.riseSamples;
    const Place flat = rules.flatSamples;
    const RawSignal raw(trace, 0);
    const double loss = rules.decaySamples > 0 ? -std::expm1(-1 / rules.decaySamples) : 0;
    sums_.assign(1, 0);
    double lost = 0;
    for (Place at = 0; at < length; ++at) {
        sums_.push_back(sums_.back() + raw[at] + lost);
        lost += loss * raw[at];
    }
    const Steps steps(sums_);
    filtered_.clear();
    for (Place at = 0; at < length; ++at) {
        filtered_.push_back(steps.meanBefore(at + 1, rise) - steps.meanBefore(at + 1 - rise - flat, rise));
    }

    // Noise on a slow flank crosses the threshold many times, so a trapezoid's stretches join over its rise time.
    Rules onFiltered = rules;
    onFiltered.gate = Gate::Stretch;
    onFiltered.presamples = onFiltered.postsamples = rules.riseSamples;
    const FilteredSignal signal{filtered_, rules.threshold};
    const std::size_t before = found.size();
    PulseScan(signal, onFiltered, trace).findIn({0, trace.recordSamples}, found);
    for (Peak& peak : std::span(found).subspan(before)) {
        // The greatest value would include the highest noise, so the height is read in the middle of the flat top.
        const double step = peak.risesAt + 1 - (static_cast<double>(rise) / 2);
        const double middle = std::round(step - 1 + static_cast<double>(rise) + (static_cast<double>(flat) / 2));
        peak.tailFraction = peak.time = peak.height = NAN;
        if (!(middle < static_cast<double>(length))) {
            peak.charge = NAN;
            continue;
        }
        const auto top = static_cast<Place>(middle);
        peak.height = signal[top];
        const double base = steps.meanBefore(top + 1 - rise - flat, rise);
        peak.time =
            steps.crossingNear(std::max<Place>(std::llround(step), 1), base + (rules.fraction * peak.height),
                               std::max<Place>(top - (2 * rise) - flat, 1), top + 1);
    }
    const auto unmeasured = std::ranges::remove_if(std::span(found).subspan(before),
                                                   [](const Peak& peak) { return std::isnan(peak.height); });
    found.resize(found.size() - unmeasured.size());
}

double decayRateOf(const Trace& trace, std::uint32_t settleSamples) {
    constexpr Place kFewestSamples = 8;
    const RawSignal signal(trace, 0);
    const Place length = std::ssize(trace.samples);
    double height = 0;
    for (Place at = 0; at < length; ++at) {
        height = std::max(height, signal[at]);
    }
    Place start = 0;
    for (; start < length && signal[start] < 0.9 * height; ++start) {
    }
    start += settleSamples;
    // Two stretches of equal length are compared, which end before the pulse has faded into the noise.
    Place end = start;
    for (; end < length && signal[end] > 0.2 * height; ++end) {
    }
    const Place half = (end - start) / 2;
    double early = 0;
    double late = 0;
    for (Place at = start; at < start + half; ++at) {
        early += signal[at];
        late += signal[at + half];
    }
    return half >= kFewestSamples ? std::log(early / late) / static_cast<double>(half) : NAN;
}

}  // namespace beambench::peaks
