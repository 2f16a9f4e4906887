#pragma once

// Measures the pulses of one waveform without a template. docs/spectra.md defines every result. Times are in
// samples from the record's first, and heights in ADC counts from the pedestal.

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace beambench::peaks {

/// Where the samples that give a peak's charge lie.
enum class Gate : std::uint8_t {
    Stretch,  ///< around the samples that are beyond the threshold
    Peak,     ///< around the peak's time
    Trigger,  ///< around a fixed sample, with one peak in every record whatever it holds
};

enum class Filter : std::uint8_t { None, Trapezoid };

/// How one channel is measured.
struct Rules {
    double threshold = 60;
    double fraction = 0.5;  ///< the share of the height at which the leading edge gives the time
    Gate gate = Gate::Stretch;
    std::uint32_t presamples = 8;     ///< every gate starts this early
    std::uint32_t postsamples = 16;   ///< stretches that come within this of each other are one peak
    std::uint32_t shortSamples = 10;  ///< the tail starts this long after the peak's or the trigger's time
    std::uint32_t longSamples = 64;   ///< the gates Peak and Trigger end this long after that time
    std::uint32_t triggerSample = 0;
    Filter filter = Filter::None;
    std::uint32_t riseSamples = 256;
    std::uint32_t flatSamples = 64;
    double decaySamples = 0;      ///< the preamplifier's decay time; 0 for steps that do not decay
    std::uint32_t maskBegin = 0;  ///< no sample in [maskBegin, maskEnd) is beyond the threshold
    std::uint32_t maskEnd = 0;
    std::int16_t adcMin = INT16_MIN;
    std::int16_t adcMax = INT16_MAX;

    /// Whether the results depend on samples far from those that are beyond the threshold.
    [[nodiscard]] bool needsWholeRecord() const { return gate == Gate::Trigger || filter != Filter::None; }
    bool operator==(const Rules&) const = default;
};

/// One channel's record, or a part of it.
struct Trace {
    std::span<const std::int16_t> samples;
    std::uint32_t first = 0;  ///< the place of samples[0] in the record
    std::uint32_t recordSamples = 0;
    double pedestal = 0;
    int sign = 1;                    ///< -1 for pulses that go down
    std::span<const float> weights;  ///< each sample's weight in a charge, for the whole record; empty for 1
};

/// The samples of a record from `first` up to `end`.
struct Region {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
};

/// What the trace does not show, such as an edge before its first sample, is NaN.
struct Peak {
    double time = NAN;
    double risesAt = NAN;  ///< this and the next are where it crosses half of its height
    double fallsAt = NAN;
    double height = NAN;
    double charge = NAN;
    double tailFraction = NAN;
    bool saturated = false;
};

/// It allocates only while its buffers grow to the longest record.
class Finder {
public:
    /// Adds the trace's peaks to `found`, in time order. Only `regions`, which must be in order and within the
    /// trace, are searched for samples beyond the threshold. Rules that need the whole record must get it.
    void measure(const Rules& rules, const Trace& trace, std::span<const Region> regions,
                 std::vector<Peak>& found);

private:
    void measureSteps(const Rules& rules, const Trace& trace, std::vector<Peak>& found);

    std::vector<double> sums_;
    std::vector<double> filtered_;
};

/// The rate, per sample, at which the signal falls after the record's highest step. NaN if the record is too short
/// after it. A preamplifier's decay time is the inverse of the median over many records.
[[nodiscard]] double decayRateOf(const Trace& trace, std::uint32_t settleSamples);

}  // namespace beambench::peaks
