#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace beambench::bench {

/// A shape that was fitted to a histogram.
struct HistogramFit {
    struct Value {
        std::string name;  ///< its key in JSON
        double value = 0;
        double error = 0;
        std::string unit;
    };

    std::string shape;    ///< as the user names it
    std::string failure;  ///< why the fit gave no result. If it is not empty, the members below are
    std::vector<Value> values;
    double chi2 = 0;
    std::uint64_t ndf = 0;
    double pValue = 0;
    std::uint32_t firstBin = 0;
    std::vector<double> expected;  ///< the fitted counts of each bin from `firstBin` on
};

/// The vertical axis of a histogram in two dimensions.
struct SecondAxis {
    std::string axis;
    double low = 0;
    double high = 0;
    std::uint32_t bins = 1;
    double mean = NAN;
    double rms = NAN;
};

/// Counts in bins of equal width from `low` to `high`. A bin includes its lower edge.
struct Histogram {
    std::string name;
    std::string title;
    std::string axis;  ///< what is on the horizontal axis, with its unit
    double low = 0;
    double high = 0;
    std::vector<std::uint64_t> counts;  ///< with a second axis, all of the first x bin come first
    std::optional<SecondAxis> y;
    std::uint64_t underflow = 0;  ///< entries below the range, on either axis
    std::uint64_t overflow = 0;   ///< the other entries outside it
    std::uint64_t undefined = 0;  ///< these passed the cut but gave no number, as 0/0 does. They are no entries
    double mean = NAN;            ///< of all entries' own values, within the range or not
    double rms = NAN;             ///< their standard deviation
    std::optional<HistogramFit> fit;
    /// The settings that define it, as for --set. Empty for one that a processor fills.
    std::vector<std::string> definition;
    std::string channel;  ///< if each channel has such a histogram: this one's, as an expression names it
    std::string note;     ///< a sentence, if it does not hold all of its run's events

    [[nodiscard]] std::size_t bins() const { return counts.size() / (y ? y->bins : 1); }
    [[nodiscard]] double edge(std::size_t bin) const {
        return low + ((high - low) * static_cast<double>(bin) / static_cast<double>(bins()));
    }
    [[nodiscard]] std::uint64_t entries() const;
    /// Lines of text for beside a plot: the entries, their mean and rms, and the fit's result.
    [[nodiscard]] std::vector<std::string> summary() const;
};

/// The histograms of a run's peaks and clusters so far.
struct RunHistograms {
    std::vector<Histogram> defined;  ///< those of the settings
    std::vector<Histogram> spectra;  ///< those that every channel has, for the crate that is shown
};

}  // namespace beambench::bench
