#pragma once

#include <map>

#include "bench/histograms/definition.hpp"

namespace beambench::bench {

/// A histogram, and the fit that is still to be made of it.
struct Counted {
    Histogram histogram;
    std::string unit;
    std::optional<fitting::Shape> shape;
    std::optional<fitting::Range> range;
    std::size_t channel = 0;  ///< for one that is of a single channel, its place among the DataChannels
};

[[nodiscard]] fitting::Spectrum spectrumOf(const Histogram& histogram);
/// Makes the fit, which may take a moment. One that fails is noted in the histogram.
[[nodiscard]] Histogram fitted(Counted counted);

/// Fills histograms from events.
class Filler {
public:
    /// Whether the histograms' size is limited. It is not for the spectra that every channel has.
    enum class Limits : std::uint8_t { Apply, None };

    /// Throws InputError if the channels lack what an expression needs, or past the limits.
    Filler(std::vector<Definition> definitions, DataChannels channels, Limits limits = Limits::Apply);

    /// For the events of a further run. Throws InputError if its values cannot be added to those before.
    void rebind(DataChannels channels);
    [[nodiscard]] bool needsClusters() const;
    [[nodiscard]] const DataChannels& channels() const { return entry_.channels(); }

    void fill(const SeenEvent& event);
    /// The histograms so far. Of those for single channels, only one crate's are given if it is named.
    [[nodiscard]] std::vector<Counted> counted(std::optional<std::uint32_t> crate = {}) const;
    /// The one that Histogram::name calls so, if there is one.
    [[nodiscard]] std::optional<Counted> countedAs(std::string_view name) const;

    /// Adds these histograms, replaces those of the same names, and removes those that are not active. One that
    /// only gets another fit or title keeps its counts. The others are filled by `fillNew`, and get `note`. If it
    /// throws InputError, nothing has changed.
    void redefine(const HistogramSections& sections, const std::function<void(Filler&)>& fillNew,
                  const std::string& note);
    /// Empties all histograms, and gives them that note.
    void clear(const std::string& note);

private:
    struct Filled {
        Tally tally;
        std::string xUnit;
        std::string yUnit;
        std::uint64_t undefined = 0;
    };
    struct Booked {
        Definition definition;
        std::vector<Filled> filled;  ///< one, or one for each channel
        std::string note;
    };

    void bind(Definition& definition) const;
    /// The channels whose peaks go into one of a definition's histograms.
    [[nodiscard]] std::span<const DataChannel> channelsOf(const Definition& definition, std::size_t index) const;
    [[nodiscard]] Filled begin(const Definition& definition, std::size_t index) const;
    void fillEntry(Definition& definition, Filled& filled);
    [[nodiscard]] std::string channelTextOf(std::size_t index, char separator) const;
    [[nodiscard]] Counted describe(const Booked& booked, std::size_t index) const;

    Entry entry_;
    std::vector<Booked> booked_;
};

}  // namespace beambench::bench
