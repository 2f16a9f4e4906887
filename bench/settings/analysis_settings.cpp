#include "bench/settings/analysis_settings.hpp"

#include <fmt/core.h>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"
#include "bench/settings/settings.hpp"
#include "drivers/wire/number.hpp"
#include "engine/fitting/spectrum_fit.hpp"

namespace beambench::bench {
namespace {

constexpr double kLongestGate = calo::kMaxFillSamples;

}  // namespace

void PeakChoices::take(const PeakChoices& other) {
    const auto takeNumbers = [&](auto... member) {
        ((this->*member = other.*member >= 0 ? other.*member : this->*member), ...);
    };
    takeNumbers(&PeakChoices::threshold, &PeakChoices::fraction, &PeakChoices::presamples,
                &PeakChoices::postsamples, &PeakChoices::shortSamples, &PeakChoices::longSamples,
                &PeakChoices::triggerSample, &PeakChoices::riseSamples, &PeakChoices::flatSamples,
                &PeakChoices::decaySamples);
    gate = other.gate != Gate::Unset ? other.gate : gate;
    filter = other.filter != Filter::Unset ? other.filter : filter;
}

std::vector<Field> PeakSettings::fields() {
    return {
        {"measure", Choice(measure, {"off", "on"}),
         "Whether a run measures and stores its peaks: each pulse's time, height and charge, found without a "
         "template"},
        {"threshold", &usual.threshold,
         "A peak is a signal that is more than this far from the pedestal, in the unit of calo.threshold. With -1 "
         "it is calo.threshold. If that is left at its default and does not suit a recording, a threshold is "
         "chosen from the recording's noise",
         -1, 1e9},
        {"fraction", &usual.fraction, "A peak's time is where its leading edge crosses this share of its height",
         0.01, 1},
        {"gate", Choice(usual.gate, {"stretch", "peak", "trigger"}),
         "Which samples are added up for a peak's charge: those around the samples beyond the threshold "
         "(stretch), "
         "a fixed number around its time (peak), or a fixed number around peaks.trigger_sample, with one peak in "
         "every waveform however small it is (trigger)"},
        {"presamples", &usual.presamples,
         "The gate for a peak's charge starts this many samples before the stretch, the peak's time or the "
         "trigger's. With -1 it is calo.presamples",
         -1, kLongestGate},
        {"postsamples", &usual.postsamples,
         "The gate \"stretch\" ends this many samples after the signal has fallen back to the threshold. A signal "
         "that passes the threshold again within them belongs to the same peak. With -1 it is calo.postsamples",
         -1, kLongestGate},
        {"short_samples", &usual.shortSamples,
         "A peak's tail_fraction is the share of its charge that comes at least this many samples after its time, "
         "or after the trigger's with the gate \"trigger\"",
         0, kLongestGate},
        {"long_samples", &usual.longSamples,
         "The gates \"peak\" and \"trigger\" end this many samples after the peak's or the trigger's time", 1,
         kLongestGate},
        {"trigger_sample", &usual.triggerSample,
         "For the gate \"trigger\": the sample, counted from 0, at which the signal starts in every waveform. -1 "
         "means that it has not been given",
         -1, kLongestGate},
        {"filter", Choice(usual.filter, {"none", "trapezoid"}),
         "The filter that the signal goes through before peaks are found. A trapezoid measures the slow steps of "
         "a charge-sensitive preamplifier"},
        {"rise_samples", &usual.riseSamples,
         "The trapezoidal filter averages this many samples before a step, and as many after it", 1, kLongestGate},
        {"flat_samples", &usual.flatSamples,
         "The length of the trapezoid's flat top, in samples. It must be longer than the slowest step's rise", 0,
         kLongestGate},
        {"decay_samples", &usual.decaySamples,
         "The preamplifier's decay time in samples, which the trapezoidal filter corrects for (pole-zero "
         "correction). 0 is for steps that do not decay. With -1 it is measured from a recording",
         -1, 1e12},
        {"coincidence_ns", &coincidenceNs,
         "In histograms, single-channel hits with time stamps, such as CoMPASS's, make one event if they come "
         "within this many ns of its first hit",
         0, 1e12},
    };
}

std::vector<Field> ChannelSettings::fields() {
    return {
        {"label", &label,
         "The name that plots, exports and histograms give to a channel. In the section's heading, NAME is the "
         "channel's number from 0, or \"CRATE:NUMBER\""},
        {"polarity", Choice(polarity, {"positive", "negative", "usual"}),
         "Whether this channel's pulses go up (positive) or down (negative). With usual, calo.polarity decides"},
        {"threshold", &peaks.threshold,
         "This channel's threshold for islands and peaks, in the unit of calo.threshold. With -1 it has the usual "
         "one",
         -1, 1e9},
        {"fraction", &peaks.fraction, "This channel's own peaks.fraction. With -1 it has the usual one", -1, 1},
        {"gate", Choice(peaks.gate, {"stretch", "peak", "trigger", "usual"}), "This channel's own peaks.gate"},
        {"presamples", &peaks.presamples, "This channel's own peaks.presamples. With -1 it has the usual number",
         -1, kLongestGate},
        {"postsamples", &peaks.postsamples,
         "This channel's own peaks.postsamples. With -1 it has the usual number", -1, kLongestGate},
        {"short_samples", &peaks.shortSamples,
         "This channel's own peaks.short_samples. With -1 it has the usual number", -1, kLongestGate},
        {"long_samples", &peaks.longSamples,
         "This channel's own peaks.long_samples. With -1 it has the usual number", -1, kLongestGate},
        {"trigger_sample", &peaks.triggerSample,
         "This channel's own peaks.trigger_sample. With -1 it has the usual one", -1, kLongestGate},
        {"filter", Choice(peaks.filter, {"none", "trapezoid", "usual"}), "This channel's own peaks.filter"},
        {"rise_samples", &peaks.riseSamples,
         "This channel's own peaks.rise_samples. With -1 it has the usual number", -1, kLongestGate},
        {"flat_samples", &peaks.flatSamples,
         "This channel's own peaks.flat_samples. With -1 it has the usual number", -1, kLongestGate},
        {"decay_samples", &peaks.decaySamples,
         "This channel's own peaks.decay_samples. With -1 it has the usual number", -1, 1e12},
    };
}

std::vector<ChannelSettings> settingsOfChannels(const std::map<std::string, ChannelSettings>& sections,
                                                std::uint32_t crate, std::size_t channels) {
    std::vector<ChannelSettings> all(channels);
    // A section for one crate's channel wins over one for that channel of every crate.
    for (const bool withCrate : {false, true}) {
        for (const auto& [name, own] : sections) {
            const std::size_t colon = name.find(':');
            if ((colon != std::string::npos) != withCrate) {
                continue;
            }
            const auto itsCrate = withCrate ? wire::parseNumber<std::uint32_t>(name.substr(0, colon)) : crate;
            const auto channel = wire::parseNumber<std::uint32_t>(name.substr(withCrate ? colon + 1 : 0));
            if (!itsCrate || !channel) {
                throw InputError(fmt::format(
                    "the settings have [channel.{}]: name a channel by its number, or as \"CRATE:NUMBER\"", name));
            }
            // One settings file serves recordings with fewer channels too.
            if (*itsCrate == crate && *channel < channels) {
                ChannelSettings& joined = all[*channel];
                joined.label = own.label.empty() ? joined.label : own.label;
                joined.polarity =
                    own.polarity == ChannelSettings::Polarity::Unset ? joined.polarity : own.polarity;
                joined.peaks.take(own.peaks);
            }
        }
    }
    return all;
}

std::vector<Field> HistogramSettings::fields() {
    std::vector<std::string_view> fits{"none"};
    fits.insert(fits.end(), fitting::kShapeNames.begin(), fitting::kShapeNames.end());
    return {
        {"x", &x, "The expression that a histogram counts, such as height(0), or time(1) - time(0)"},
        {"bins", &bins,
         "The number of bins, and then the lower and the upper end of their range. What is left out is chosen "
         "from the data",
         -1e300, 1e300},
        {"y", &y, "A second expression, for a histogram in two dimensions"},
        {"y_bins", &yBins,
         "The number of bins of the second expression, and then the lower and the upper end of their range. What "
         "is left out is chosen from the data",
         -1e300, 1e300},
        {"cut", &cut, "A condition that an entry must meet, such as height(1) > 100 && time(1) < 500"},
        {"each", Choice(each, {"event", "peak", "hit", "cluster", "auto"}),
         "Whether there is an entry for each event, each peak, each hit without a waveform, or each cluster of "
         "fitted pulses. With auto, the expressions' variables decide"},
        {"per_channel", Choice(perChannel, {"off", "on"}),
         "Whether each channel's peaks go into a histogram of their own"},
        {"fit", Choice(fit, std::move(fits)), "The shape to fit to the histogram"},
        {"fit_range", &fitRange,
         "The lower and the upper end of the range to fit. Without them the fit finds its own range", -1e300,
         1e300},
        {"title", &title, "The histogram's title in plots. Without one, it is made from the expressions"},
        {"gate", &gate,
         "A second condition that an entry must meet. The window puts a cut here that was drawn on another "
         "histogram, such as inside(height(0), height(1), 10, 10, 90, 10, 50, 80)"},
        {"active", Choice(active, {"off", "on"}), "Whether this histogram is filled. With off it is left out"},
    };
}

std::vector<std::string> assignmentsFor(const std::string& name, HistogramSettings wanted,
                                        HistogramSettings before) {
    const std::vector<Field> old = before.fields();
    std::vector<std::string> assignments;
    for (std::size_t i = 0; const Field& field : wanted.fields()) {
        if (const std::string own = assignmentOf(field); own != assignmentOf(old.at(i++))) {
            assignments.push_back(fmt::format("histogram.{}.{}", name, own));
        }
    }
    return assignments;
}

std::map<std::string, HistogramSettings> histogramsIn(const std::vector<std::string>& assignments) {
    return loadSettings({}, assignments).sections.named<HistogramSettings>();
}

}  // namespace beambench::bench
