#pragma once

#include "bench/histograms/expression.hpp"
#include "bench/histograms/tally.hpp"

namespace beambench::bench {

inline constexpr std::size_t kMostHistograms = 100;
inline constexpr std::uint32_t kMostBinsOnAxis = 65536;
inline constexpr std::uint64_t kMostBinsInHistogram = std::uint64_t{1} << 20;
inline constexpr std::uint64_t kMostBinsInAll = std::uint64_t{1} << 22;

/// A histogram as the user asks for it, with all checked that does not depend on the data.
struct Definition {
    /// Gives the name by which the user knows one of the section's keys, for messages.
    using NameOfKey = std::function<std::string(std::string_view key)>;

    /// Throws InputError.
    Definition(std::string ownName, const HistogramSettings& settings, const NameOfKey& nameOfKey);
    /// For the section [histogram.NAME].
    Definition(const std::string& ownName, const HistogramSettings& settings);

    /// Whether the two differ at most in their names, titles and fits.
    [[nodiscard]] bool countsLike(const Definition& other) const;

    /// For the limits. An axis without a number of bins counts as the most that it usually gets.
    [[nodiscard]] std::uint64_t bins() const;

    std::string name;
    std::string title;
    Expression x;
    Binning xBins;
    std::optional<Expression> y;
    Binning yBins;
    std::optional<Expression> cut;
    Each each = Each::Event;
    bool perChannel = false;
    std::optional<fitting::Shape> fit;
    std::optional<fitting::Range> fitRange;
    std::optional<Expression> gate;
    HistogramSettings written;
    std::vector<std::string> assignments;  ///< as Histogram::definition
};

using HistogramSections = std::map<std::string, HistogramSettings>;

/// Those of the active sections [histogram.NAME]. Throws InputError.
[[nodiscard]] std::vector<Definition> definitionsOf(const HistogramSections& named);
[[nodiscard]] std::vector<Definition> definitionsOf(const Sections& sections);

/// The spectra that every channel has: heights, charges, and energies if any channel has a scale. A crate of hits
/// has its occupancy, and a tracker's has its drift times.
[[nodiscard]] std::vector<Definition> usualSpectra(const DataChannels& channels);

}  // namespace beambench::bench
