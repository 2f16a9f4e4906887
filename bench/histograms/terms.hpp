#pragma once

// The names that an expression can use, and their values in an event.

#include "bench/histograms/channels.hpp"
#include "bench/histograms/event.hpp"

namespace beambench::bench {

using Each = HistogramSettings::Each;

enum class Quantity : std::uint8_t {
    // Of a peak.
    Height,
    Charge,
    TimeInRecord,
    TimeInEvent,
    Stamp,
    Width,
    TailFraction,
    Saturated,
    Kev,
    Mev,
    Drift,
    // Of a channel, or of the event.
    Channel,
    Crate,
    Peaks,
    Fill,
    TotalCharge,
    // Of a cluster.
    ClusterMev,
    ClusterX,
    ClusterY,
    ClusterTime,
};

struct TermName {
    std::string_view name;
    Quantity quantity;
    Each needs = Each::Event;  ///< the kind of entry that has it. All kinds have what an event has
};

/// Names such as height in height(3), which take a channel.
[[nodiscard]] std::span<const TermName> channelFunctions();
[[nodiscard]] std::span<const TermName> variables();

/// A variable, or a function of a channel, in an expression.
struct Term {
    TermName name;
    std::optional<std::string> channel;  ///< as it was written, without quotes
    bool isQuoted = false;
    std::size_t place = 0;  ///< where it starts in the expression
    std::size_t index = 0;  ///< the channel's place among the DataChannels, once it is bound

    /// Finds its channel. Throws InputError if the data cannot give its value.
    void bind(const DataChannels& channels);
    /// Empty if it has none. For a peak's variable, `own` are the channels that the peak may be of.
    [[nodiscard]] std::string unitIn(const DataChannels& channels, std::span<const DataChannel> own) const;
};

/// One possible entry of a histogram: an event, and perhaps one of its peaks or clusters.
class Entry {
public:
    explicit Entry(DataChannels channels);

    [[nodiscard]] const DataChannels& channels() const { return channels_; }
    /// The event must stay valid while values are asked for.
    void moveTo(const SeenEvent& event);
    void choose(const SeenEvent::Peak* peak, const SeenEvent::Cluster* cluster) {
        peak_ = peak;
        cluster_ = cluster;
    }

    /// Whether a channel's signals are entries of that kind. Hits count as peaks too, unless the data have both.
    [[nodiscard]] bool gives(std::size_t index, Each each) const {
        const bool isHit = channels_[index].records != Records::Waveforms;
        return each == Each::Hit ? isHit : !isHit || !hasWaveforms_;
    }

    /// NaN if the entry lacks it.
    [[nodiscard]] double valueOf(const Term& term);

private:
    struct OfChannel {
        const SeenEvent::Peak* highest = nullptr;
        std::uint32_t peaks = 0;
    };

    [[nodiscard]] const OfChannel& ofChannel(std::size_t index);
    [[nodiscard]] double valueOf(Quantity quantity, const SeenEvent::Peak& peak) const;
    [[nodiscard]] double valueOfChannel(Quantity quantity, std::size_t index);

    DataChannels channels_;
    bool hasWaveforms_;
    const SeenEvent* event_ = nullptr;
    const SeenEvent::Peak* peak_ = nullptr;
    const SeenEvent::Cluster* cluster_ = nullptr;
    // These are worked out for an event only when a term first needs them.
    bool isSorted_ = false;
    double totalCharge_ = 0;
    double peaks_ = 0;
    std::vector<OfChannel> ofChannels_;
    std::vector<std::uint32_t> touched_;
};

}  // namespace beambench::bench
