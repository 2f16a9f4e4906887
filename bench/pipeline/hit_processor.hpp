#pragma once

#include "bench/hits/hit_table.hpp"
#include "bench/hits/straw_decoder.hpp"
#include "bench/pipeline/tuning.hpp"
#include "bench/readout/processor.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {

/// For a source without waveforms: writes its hits into a table, and follows each channel's rate over windows of
/// fills.
class HitProcessor final : public Processor {
public:
    /// The source's description and the tuning must outlive it.
    HitProcessor(const Settings& settings, const SourceInfo& source, const Tuning& tuning);

    [[nodiscard]] std::span<const db::TableLayout> tables() const override { return {&table_.layout(), 1}; }
    void process(Event& event) override;
    void describe(RunStatus& status) const override { status.channels = shared_.copy(); }

private:
    void add(const HitRow& row);
    void publish(bool isWhole);

    const SourceInfo& source_;
    const Tuning& tuning_;
    Settings::Alarms limits_;
    std::optional<StrawDecoder> straws_;
    HitTable table_;
    std::uint64_t fills_ = 0;
    std::vector<double> hits_;  ///< of each channel, in the present window
    Guarded<std::vector<ChannelStatus>> shared_;
};

}  // namespace beambench::bench
