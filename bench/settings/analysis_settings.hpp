#pragma once

// The sections for peaks, single channels and histograms.

#include <map>

#include "bench/settings/field.hpp"

namespace beambench::bench {

/// How a channel's peaks are measured. Lengths are in samples. A number below 0, or `Unset`, leaves it open.
struct PeakChoices {
    enum class Gate : std::uint8_t { Stretch, Peak, Trigger, Unset };
    enum class Filter : std::uint8_t { None, Trapezoid, Unset };

    double threshold = -1;
    double fraction = -1;
    Gate gate = Gate::Unset;
    std::int64_t presamples = -1;
    std::int64_t postsamples = -1;
    std::int64_t shortSamples = -1;
    std::int64_t longSamples = -1;
    std::int64_t triggerSample = -1;
    Filter filter = Filter::Unset;
    std::int64_t riseSamples = -1;
    std::int64_t flatSamples = -1;
    double decaySamples = -1;

    /// Takes over all that `other` does not leave open.
    void take(const PeakChoices& other);
};

struct PeakSettings {
    static constexpr std::string_view kName = "peaks";

    Switch measure = Switch::On;
    PeakChoices usual{.fraction = 0.5,
                      .gate = PeakChoices::Gate::Stretch,
                      .shortSamples = 10,
                      .longSamples = 64,
                      .filter = PeakChoices::Filter::None,
                      .riseSamples = 256,
                      .flatSamples = 64};
    double coincidenceNs = 100;

    std::vector<Field> fields();
};

/// One of the sections [channel.NUMBER], or [channel."CRATE:NUMBER"] for a channel of one crate.
struct ChannelSettings {
    static constexpr std::string_view kName = "channel";
    enum class Polarity : std::uint8_t { Positive, Negative, Unset };

    std::string label;
    Polarity polarity = Polarity::Unset;
    PeakChoices peaks;  ///< its threshold is also that of the islands

    std::vector<Field> fields();
};

/// What the sections say of each of a crate's channels. Throws InputError for a section that names no channel.
[[nodiscard]] std::vector<ChannelSettings> settingsOfChannels(
    const std::map<std::string, ChannelSettings>& sections, std::uint32_t crate, std::size_t channels);

/// One of the sections [histogram.NAME].
struct HistogramSettings {
    static constexpr std::string_view kName = "histogram";
    enum class Each : std::uint8_t { Event, Peak, Hit, Cluster, Auto };
    /// After None, in the order of fitting::Shape.
    enum class Fit : std::uint8_t { None };

    std::string x;
    std::vector<double> bins;
    std::string y;
    std::vector<double> yBins;
    std::string cut;
    Each each = Each::Auto;
    Switch perChannel = Switch::Off;
    Fit fit = Fit::None;
    std::vector<double> fitRange;
    std::string title;
    std::string gate;
    Switch active = Switch::On;

    std::vector<Field> fields();
    bool operator==(const HistogramSettings&) const = default;
};

/// What --set would need to turn the section [histogram.NAME] from `before` into `wanted`.
[[nodiscard]] std::vector<std::string> assignmentsFor(const std::string& name, HistogramSettings wanted,
                                                      HistogramSettings before = {});
/// The sections [histogram.NAME] that these assignments make, by their names. Throws InputError.
[[nodiscard]] std::map<std::string, HistogramSettings> histogramsIn(const std::vector<std::string>& assignments);

}  // namespace beambench::bench
