#pragma once

// The definition of a peak, for a signal of any type: raw samples, or a filter's output.

#include <algorithm>
#include <cmath>

#include "engine/peaks/peaks.hpp"

namespace beambench::peaks {

/// A sample's place in the record. It is signed, since a gate may start before the record does.
using Place = std::int64_t;

/// `Signal` has operator[](Place), and nextBeyond(from, to), the first place beyond the threshold or else `to`.
template <class Signal>
class PulseScan {
public:
    PulseScan(const Signal& signal, const Rules& rules, const Trace& trace)
        : signal_(signal),
          rules_(rules),
          trace_(trace),
          begin_(trace.first),
          end_(begin_ + std::ssize(trace.samples)),
          free_(begin_) {}

    void findIn(Region region, std::vector<Peak>& found) {
        for (Place first = nextMark(std::max<Place>(region.first, free_), region.end); first < region.end;
             first = nextMark(free_, region.end)) {
            found.push_back(peakFrom(first));
        }
    }

    [[nodiscard]] Peak atTrigger() const {
        const Place trigger = rules_.triggerSample;
        const Place first = std::max(trigger - rules_.presamples, begin_);
        const Place end = std::min(trigger + rules_.longSamples, end_);
        Place highest = first;
        for (Place at = first; at < end; ++at) {
            highest = signal_[at] > signal_[highest] ? at : highest;
        }
        Peak peak{.height = signal_[highest]};
        if (peak.height > 0) {
            peak.time = risingEdge(highest, rules_.fraction * peak.height, first);
            peak.risesAt = risingEdge(highest, peak.height / 2, first);
            peak.fallsAt = fallingEdge(highest, peak.height / 2, end, HUGE_VAL);
        }
        addUp(first, trigger + rules_.shortSamples, end, peak);
        return peak;
    }

private:
    [[nodiscard]] Place nextMark(Place from, Place to) const {
        const Place found = signal_.nextBeyond(from, to);
        const bool isMasked = found >= rules_.maskBegin && found < rules_.maskEnd && found < to;
        return isMasked ? signal_.nextBeyond(rules_.maskEnd, to) : found;
    }

    /// The peak whose first sample beyond the threshold is `first`.
    Peak peakFrom(Place first) {
        Peak peak{.height = signal_[first]};
        Place last = first;
        Place edge = first;  // it only moves on, since the height only grows
        Place anchor = first;
        const auto takeMarksBefore = [&](Place end) {
            const auto reach = [&] { return std::min(std::max(end, last + rules_.postsamples + 1), end_); };
            for (Place at = nextMark(last + 1, reach()); at < reach(); at = nextMark(last + 1, reach())) {
                last = at;
                peak.height = std::max(peak.height, signal_[at]);
            }
        };
        // A gate that follows the peak's time may take in a higher stretch, and then moves with it.
        for (double height = NAN; height != peak.height;) {
            takeMarksBefore(0);
            height = peak.height;
            for (; edge < last && signal_[edge] < rules_.fraction * height; ++edge) {
            }
            peak.time = risingEdge(edge, rules_.fraction * height, free_);
            anchor = std::isnan(peak.time) ? first : static_cast<Place>(std::ceil(peak.time));
            takeMarksBefore(rules_.gate == Gate::Peak ? anchor + rules_.longSamples : 0);
        }
        measureWidth(first, last, peak);
        if (rules_.gate == Gate::Peak) {
            addUp(anchor - rules_.presamples, anchor + rules_.shortSamples, anchor + rules_.longSamples, peak);
        } else {
            addUp(first - rules_.presamples, anchor + rules_.shortSamples, last + rules_.postsamples + 1, peak);
        }
        peak.saturated = peak.saturated || isSaturated(first, last + 1);
        free_ = last + 1;
        return peak;
    }

    void measureWidth(Place first, Place last, Peak& peak) const {
        const double half = peak.height / 2;
        for (; first < last && signal_[first] < half; ++first) {
        }
        for (; last > first && signal_[last] < half; --last) {
        }
        peak.risesAt = risingEdge(first, half, free_);
        peak.fallsAt = fallingEdge(last, half, end_, std::max(rules_.threshold, half));
    }

    /// Goes back from a sample at or above `level` to where the signal rose through it, but not before `earliest`.
    [[nodiscard]] double risingEdge(Place at, double level, Place earliest) const {
        for (; at > earliest && signal_[at - 1] >= level; --at) {
        }
        if (at <= earliest || signal_[at] < level) {
            return NAN;
        }
        return static_cast<double>(at) - ((signal_[at] - level) / (signal_[at] - signal_[at - 1]));
    }

    /// Goes on likewise to where the signal falls through `level`. A sample above `ceiling` is the next peak's.
    [[nodiscard]] double fallingEdge(Place at, double level, Place end, double ceiling) const {
        for (; at + 1 < end && signal_[at + 1] >= level && signal_[at + 1] <= ceiling; ++at) {
        }
        if (at + 1 >= end || signal_[at + 1] >= level || signal_[at] < level) {
            return NAN;
        }
        return static_cast<double>(at) + ((signal_[at] - level) / (signal_[at] - signal_[at + 1]));
    }

    /// A gate ends where the record does. One that reaches beyond a part of the record gives no charge.
    void addUp(Place first, Place tail, Place end, Peak& peak) const {
        first = std::max<Place>(first, 0);
        end = std::min<Place>(end, trace_.recordSamples);
        if (first < begin_ || end > end_) {
            return;
        }
        const double inTail = sumOver(std::clamp(tail, first, end), end);
        peak.charge = sumOver(first, std::clamp(tail, first, end)) + inTail;
        peak.tailFraction = peak.charge != 0 ? inTail / peak.charge : NAN;
        peak.saturated = isSaturated(first, end);
    }

    [[nodiscard]] double sumOver(Place first, Place end) const {
        double sum = 0;
        for (Place at = first; at < end; ++at) {
            sum +=
                trace_.weights.empty() ? signal_[at] : signal_[at] * trace_.weights[static_cast<std::size_t>(at)];
        }
        return sum;
    }

    [[nodiscard]] bool isSaturated(Place first, Place end) const {
        return std::ranges::any_of(
            trace_.samples.subspan(static_cast<std::size_t>(first - begin_),
                                   static_cast<std::size_t>(end - first)),
            [&](std::int16_t sample) { return sample <= rules_.adcMin || sample >= rules_.adcMax; });
    }

    const Signal& signal_;
    const Rules& rules_;
    const Trace& trace_;
    Place begin_;
    Place end_;
    Place free_;  ///< the first sample after the stretches of the peak before
};

}  // namespace beambench::peaks
