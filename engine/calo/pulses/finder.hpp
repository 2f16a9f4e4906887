#pragma once

// Finds the pulses of one channel in one island. A window is the samples over the threshold, widened by the
// template's length on either side. Its fit starts with one pulse at the highest sample. Another is added at the
// highest residual for as long as that improves the fit by more than noise or an inexact template could.

#include "engine/calo/pulses/model.hpp"

namespace beambench::calo::pulses {

/// A threshold is at least this many times the noise.
inline constexpr double kLeastSignificance = 4.5;

/// A trace that is longer than this is not screened by mayHavePulse().
inline constexpr std::uint32_t kLongTrace = 256;

/// The traces that need a fit may have this many samples together, which bounds the time that a fill takes.
BEAMBENCH_SHARED std::uint32_t mostSamplesToFit(const Rules& rules) {
    return (1U << 21) + (rules.channels * rules.samples / 16);
}

/// A quick test of whether a trace needs a fit. Here and below, `samples` points to the island's first sample in
/// this channel.
BEAMBENCH_SHARED bool mayHavePulse(const Rules& rules, const PulseRule& rule, const ChannelSummary& summary,
                                   const std::int16_t* samples, std::uint32_t length) {
    if (length > kLongTrace) {
        return true;
    }
    std::int16_t least = INT16_MAX;
    std::int16_t most = INT16_MIN;
    for (std::uint32_t i = 0; i < length; ++i) {
        least = lesser(least, samples[i]);
        most = greater(most, samples[i]);
    }
    const double pedestal = static_cast<double>(summary.sum) / rules.pedestalSamples;
    return (rule.sign > 0 ? most - pedestal : pedestal - least) > rule.threshold;
}

/// On the tail of a flash, both ends of a trace are well above the channel's pedestal. Its own first samples are
/// then the pedestal, provided that the island begins before its pulse does.
BEAMBENCH_SHARED double pedestalUnder(const Rules& rules, const Trace& trace) {
    constexpr int kEnd = 4;
    const auto meanFrom = [&](int first) {
        std::int32_t sum = 0;
        for (int i = 0; i < kEnd; ++i) {
            sum += trace.samples[first + i];
        }
        return static_cast<double>(sum) / kEnd;
    };
    const auto isLifted = [&](int first) {
        return trace.sign * (meanFrom(first) - trace.pedestal) > trace.threshold / 2;
    };
    const bool hasRoom = rules.presamples >= kEnd + (trace.shape.width / 2) && trace.length >= 2 * kEnd;
    return hasRoom && isLifted(0) && isLifted(trace.length - kEnd) ? meanFrom(0) : trace.pedestal;
}

BEAMBENCH_SHARED Trace makeTrace(const Rules& rules, const PulseRule& rule, const float* table,
                                 const ChannelSummary& summary, const std::int16_t* samples,
                                 std::uint32_t length) {
    const double window = rules.pedestalSamples;
    const double pedestal = static_cast<double>(summary.sum) / window;
    const double spread =
        static_cast<double>(summary.sumOfSquares) - (pedestal * static_cast<double>(summary.sum));
    // A pulse in the pedestal window looks like noise. That must not raise the fit's threshold above the islands'.
    const double most = greater(rule.threshold, rule.islandThreshold) / kLeastSignificance;
    const double variance = greater(lesser(spread / greater(window - 1, 1.0), most * most), 1.0 / 12);
    Trace trace{.samples = samples,
                .length = static_cast<int>(length),
                .shape = rule.shape,
                .table = table,
                .pedestal = pedestal,
                .variance = variance,
                .threshold = greater(rule.threshold, kLeastSignificance * std::sqrt(variance)),
                .sign = rule.sign,
                .adcMin = rules.adcMin,
                .adcMax = rules.adcMax};
    trace.pedestal = pedestalUnder(rules, trace);
    return trace;
}

template <class Team>
class Finder {
public:
    BEAMBENCH_SHARED Finder(Team team, Workspace& work, const Trace& trace)
        : team_(team), work_(work), trace_(trace) {}

    /// The whole team calls take(pulse) for each pulse, in time order. Returns whether it passed over a long
    /// signal.
    template <class Take>
    BEAMBENCH_SHARED bool run(std::uint32_t channel, std::uint32_t firstSample, Take take) {
        bool hasLongSignal = false;
        for (int over = firstOver(0, trace_.length); over < trace_.length;
             over = firstOver(window_.end, trace_.length)) {
            if (const int end = endOfLongSignal(over); end > over) {
                window_ = {over, end, 0};
                hasLongSignal = true;
                continue;
            }
            window_.begin = greater(window_.end, over - reachBefore());
            window_.end = endOfWindow(over);
            fitWindow();
            int kept = 0;
            for (int k = nextInTime(-1); k >= 0; k = nextInTime(k)) {
                // A pulse that peaks outside this window belongs to another one, or was not recorded whole.
                const auto peak = static_cast<int>(std::floor(work_.accepted.at[timeOf(k)] + 0.5));
                if (peak >= window_.begin && peak < window_.end) {
                    Pulse pulse = describe(k, peak);
                    pulse.channel = channel;
                    pulse.peakSample += firstSample;
                    take(pulse);
                    team_.each(2, [&](int i) {
                        work_.earlier.at[heightOf(kept) + i] = work_.accepted.at[heightOf(k) + i];
                    });
                    ++kept;
                }
            }
            window_.earlierPulses = kept;
        }
        return hasLongSignal;
    }

private:
    struct Candidate {
        double height;
        double time;
    };

    [[nodiscard]] BEAMBENCH_SHARED int reachBefore() const { return static_cast<int>(trace_.shape.before) + 4; }
    [[nodiscard]] BEAMBENCH_SHARED int reachAfter() const {
        return static_cast<int>(trace_.shape.length - trace_.shape.before);
    }

    [[nodiscard]] BEAMBENCH_SHARED int firstOver(int begin, int end) const {
        return team_.first(begin, end, [&](int i) { return trace_.height(i) > trace_.threshold; });
    }

    [[nodiscard]] BEAMBENCH_SHARED int firstUnder(int begin, int end) const {
        return team_.first(begin, end, [&](int i) { return trace_.height(i) <= trace_.threshold / 2; });
    }

    [[nodiscard]] BEAMBENCH_SHARED int longestWindow() const { return 6 * (reachBefore() + reachAfter()); }

    /// A signal that stays up for longer than any window is not made of pulses. This returns where it ends, or
    /// `over` for any other signal.
    [[nodiscard]] BEAMBENCH_SHARED int endOfLongSignal(int over) const {
        if (trace_.length - over <= longestWindow()) {
            return over;
        }
        int under = firstUnder(over, trace_.length);
        if (under - over <= longestWindow()) {
            return over;
        }
        // The undershoot of a pulse on top of it does not end it.
        for (;;) {
            const int reach = lesser(trace_.length, under + reachAfter());
            const int again = firstOver(under, reach);
            if (again == reach) {
                return under;
            }
            under = firstUnder(again, trace_.length);
        }
    }

    /// A window that would have too many pulses, or no end, is cut between two of them.
    [[nodiscard]] BEAMBENCH_SHARED int endOfWindow(int over) const {
        constexpr int kMaxCrossings = 3;
        const int limit = lesser(trace_.length, over + longestWindow());
        for (int crossings = 1;; ++crossings) {
            const int under = firstUnder(over, limit);
            const int reach = lesser(limit, under + reachAfter() + reachBefore());
            over = firstOver(under, reach);
            if (over == reach) {
                return lesser(limit, under + reachAfter());
            }
            if (crossings == kMaxCrossings) {
                return (under + over + 1) / 2;
            }
        }
    }

    BEAMBENCH_SHARED void fitWindow() {
        Model<Team> model(team_, work_, trace_, window_);
        team_.each(1, [&](int /*only*/) { work_.trial.at[0] = 0; });
        for (pulses_ = 0; pulses_ < kMaxJoint && heightOf(pulses_ + 1) < window_.end - window_.begin; ++pulses_) {
            const double needed = pulses_ == 0 ? 0 : neededGain();
            // About half of the noise's squares will remain, whatever pulse is added.
            if (pulses_ > 0 && misfit_.squares - (trace_.variance * freedom() / 2) < needed) {
                return;
            }
            const Candidate candidate = highestResidual(model);
            if (!(candidate.height > 0 && candidate.height * candidate.height > 9 * trace_.variance)) {
                return;
            }
            team_.each(1, [&](int /*only*/) { add(candidate); });
            const Misfit misfit = model.minimise(pulses_ + 1);
            if (!areAllOverThreshold(pulses_ + 1) ||
                (pulses_ > 0 && !(misfit_.squares - misfit.squares > needed))) {
                return;
            }
            misfit_ = misfit;
            team_.each(heightOf(pulses_ + 1), [&](int p) { work_.accepted.at[p] = work_.trial.at[p]; });
        }
    }

    [[nodiscard]] BEAMBENCH_SHARED double freedom() const { return misfit_.samples - heightOf(pulses_); }

    [[nodiscard]] BEAMBENCH_SHARED double neededGain() const {
        constexpr double kChi2 = 25;
        double highest = 0;
        for (int k = 0; k < pulses_; ++k) {
            highest = greater(highest, work_.accepted.at[heightOf(k)]);
        }
        const double doubt = trace_.shape.tolerance * highest;
        return (kChi2 * trace_.variance) + (doubt * doubt);
    }

    BEAMBENCH_SHARED Candidate highestResidual(Model<Team>& model) const {
        Candidate best{0, 0};
        int peak = window_.begin;
        for (int first = window_.begin; first < window_.end; first += kChunk) {
            const int count = model.fillColumns(first, pulses_);
            const double* residuals = work_.columns[0];
            const int highest = team_.highest(residuals, count);
            if (residuals[highest] > best.height) {
                peak = first + highest;
                best = {residuals[highest], static_cast<double>(peak)};
                // Take the top of the parabola through the three highest samples.
                if (highest > 0 && highest + 1 < count) {
                    const double left = residuals[highest] - residuals[highest - 1];
                    const double right = residuals[highest] - residuals[highest + 1];
                    best.time += (left - right) / (2 * (left + right));
                }
            }
        }
        if (pulses_ == 0 && trace_.clipping(peak) > 0) {
            const int end = team_.first(peak, window_.end, [&](int i) { return trace_.clipping(i) <= 0; });
            best.time = peak + (0.45 * (end - 1 - peak));
        }
        return best;
    }

    /// Two close pulses that were fitted as one leave a small residual on either flank. Splitting that pulse in
    /// two is then a better start than adding one at the residual.
    BEAMBENCH_SHARED void add(Candidate candidate) const {
        const double width = trace_.shape.width;
        for (int k = 0; k < pulses_; ++k) {
            double& height = work_.trial.at[heightOf(k)];
            double& time = work_.trial.at[timeOf(k)];
            const double distance = candidate.time - time;
            if (std::fabs(distance) < width && candidate.height < height / 4) {
                const double apart = distance < 0 ? -width / 2 : width / 2;
                candidate = {0.4 * height, time + (0.65 * apart)};
                height *= 0.72;
                time -= 0.35 * apart;
                break;
            }
        }
        work_.trial.at[heightOf(pulses_)] = candidate.height;
        work_.trial.at[timeOf(pulses_)] = candidate.time;
    }

    [[nodiscard]] BEAMBENCH_SHARED bool areAllOverThreshold(int pulses) const {
        for (int k = 0; k < pulses; ++k) {
            if (!(work_.trial.at[heightOf(k)] > trace_.threshold)) {
                return false;
            }
        }
        return true;
    }

    /// The accepted pulse that comes after pulse `last`, or the first one if `last` is -1. Returns -1 if there is
    /// none.
    [[nodiscard]] BEAMBENCH_SHARED int nextInTime(int last) const {
        const auto precedes = [&](int a, int b) {
            const double gap = work_.accepted.at[timeOf(b)] - work_.accepted.at[timeOf(a)];
            return gap > 0 || (gap == 0 && a < b);
        };
        int next = -1;
        for (int k = 0; k < pulses_; ++k) {
            next = (last < 0 || precedes(last, k)) && (next < 0 || precedes(k, next)) ? k : next;
        }
        return next;
    }

    [[nodiscard]] BEAMBENCH_SHARED Pulse describe(int pulse, int peak) const {
        const double time = work_.accepted.at[timeOf(pulse)];
        bool overlaps = false;
        for (int k = 0; k < pulses_; ++k) {
            overlaps |= k != pulse && std::fabs(work_.accepted.at[timeOf(k)] - time) < 2 * trace_.shape.width;
        }
        const bool saturated = trace_.clipping(peak) > 0 || trace_.clipping(greater(peak - 1, 0)) > 0 ||
                               trace_.clipping(lesser(peak + 1, trace_.length - 1)) > 0;
        return {.peakSample = static_cast<std::uint32_t>(peak),
                .offset = static_cast<float>(time - peak),
                .height = static_cast<float>(work_.accepted.at[heightOf(pulse)]),
                .pedestal = static_cast<float>(trace_.pedestal + (trace_.sign * work_.accepted.at[0])),
                .squares = static_cast<float>(misfit_.squares),
                .freedom = static_cast<std::uint32_t>(greater(freedom(), 0.0)),
                .peakValue = trace_.samples[peak],
                .flags = static_cast<std::uint16_t>((saturated ? kPulseSaturated : 0) |
                                                    (overlaps ? kPulseOverlaps : 0))};
    }

    Team team_;
    Workspace& work_;
    const Trace& trace_;
    Window window_{};
    int pulses_ = 0;
    Misfit misfit_{};
};

}  // namespace beambench::calo::pulses
