#pragma once

#include "bench/peaks/peak_rules.hpp"
#include "bench/peaks/peak_table.hpp"
#include "db/export/sample_times.hpp"

namespace beambench::bench {

/// Measures the peaks of one crate's fills.
class PeakMeasurer {
public:
    /// What a fill has besides the engine's result.
    struct Record {
        /// Each channel's whole waveform. Without them, the peaks are measured from the islands alone.
        std::span<const std::span<const std::int16_t>> waveforms;
        std::span<const float> widthsNs;  ///< as db::EventContent::widthsNs
        bool isClipped = false;           ///< the digitizer reports that the signal left its range
    };

    /// `config` must outlive it, and its polarities may still change. Throws InputError.
    PeakMeasurer(const Settings& settings, const calo::Config& config, const Detector& detector,
                 const db::RunConstants& constants);

    [[nodiscard]] const std::vector<peaks::Rules>& rules() const { return rules_; }
    /// Whether all of a channel's samples beyond its threshold for peaks lie in islands.
    [[nodiscard]] bool islandsHold(std::size_t channel) const;
    [[nodiscard]] const db::TableLayout& layout() const { return table_.layout(); }

    /// The fill's peaks, channel by channel and each in time order. They are valid until the next call. Null if
    /// they are more than the table takes.
    [[nodiscard]] PeakTable* measure(const calo::Result& result, const Record& record);

private:
    /// A channel's samples in one island.
    struct Piece {
        peaks::Region region;
        std::span<const std::int16_t> samples;
    };

    void sortPieces(const calo::Result& result);
    void measureChannel(std::size_t channel, const peaks::Trace& whole, bool isWhole);
    void addRows(std::size_t channel, const db::SampleTimes& times);

    const calo::Config& config_;
    std::vector<peaks::Rules> rules_;
    db::ChannelScales scales_;
    std::uint32_t maxRows_;
    PeakTable table_;
    peaks::Finder finder_;
    std::vector<std::vector<Piece>> pieces_;  ///< by channel: those that pass its threshold
    std::vector<peaks::Region> regions_;
    std::vector<peaks::Peak> found_;
};

}  // namespace beambench::bench
