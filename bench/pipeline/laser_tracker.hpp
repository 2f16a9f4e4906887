#pragma once

#include <array>
#include <atomic>

#include "bench/readout/processor.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

/// Follows each channel's gain through a run. It takes the laser's shots in blocks, and compares each block's mean
/// pulse with that of the first. The fills after a block are corrected by it, and store the correction.
class LaserTracker final : public Processor {
public:
    /// The source's description must outlive the tracker. Throws InputError for a monitor that is no channel.
    LaserTracker(const Settings& settings, const SourceInfo& source);

    /// Takes any event that has no fills.
    void observe(const RawEvent& event);
    /// Each channel's gain over that at the start. Empty until there is a correction.
    [[nodiscard]] std::span<const float> drifts() const { return drifts_; }

    [[nodiscard]] std::span<const db::TableLayout> tables() const override { return {&layout_, 1}; }
    void process(Event& event) override;
    void describe(RunStatus& status) const override;

private:
    struct Channel {
        double sum = 0;  ///< this and the next are of the present block's usable pulses
        std::uint32_t pulses = 0;
        double firstMean = 0;  ///< 0 if the first block had too few usable pulses
    };

    void addShot(std::span<const std::int16_t> samples, Channel& channel) const;
    void endBlock();

    const SourceInfo& source_;
    Settings::Calib calib_;
    double leastHeight_;
    std::uint32_t shots_ = 0;
    bool hasFirstBlock_ = false;
    std::vector<Channel> channels_;
    std::vector<float> drifts_;
    std::vector<std::uint16_t> numbers_;
    db::TableLayout layout_;
    std::array<db::ColumnValues, 2> columns_;
    std::atomic<double> largestPercent_ = 0;
    RepeatedWarning warning_;
};

}  // namespace beambench::bench
