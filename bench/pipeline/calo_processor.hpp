#pragma once

#include "bench/calibration/template_check.hpp"
#include "bench/pipeline/laser_tracker.hpp"
#include "bench/pipeline/tuning.hpp"
#include "bench/readout/processor.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {

/// Runs the calorimeter's engine on each fill: pedestals, islands, Q-sums and pulses, and then clusters the
/// pulses.
class CaloProcessor final : public Processor {
public:
    /// `laser` must outlive it.
    CaloProcessor(const Tuning& tuning, calo::Clusterer clusterer, const LaserTracker& laser, Backend backend);

    void process(Event& event) override;
    bool finish(db::EventContent& banks) override;
    /// Marks the channels whose template does not fit. The status must have its channels already.
    void describe(RunStatus& status) const override;

    /// For a live source, the polarities in it are settled only by the first fill.
    [[nodiscard]] const calo::Config& config() const { return config_; }
    [[nodiscard]] const std::string& device() const { return device_; }

private:
    void findPolarity(const calo::Fill& fill);
    /// Takes the pulses of the channels whose template does not fit out of the result.
    void dropMisfits(calo::Result& result);
    /// For a hit that the digitizer reports as clipped: flags the channel and its highest pulse as saturated.
    void flagClipped(std::uint32_t channel, calo::Result& result);

    calo::Config config_;
    std::unique_ptr<calo::Engine> engine_;
    std::string device_;
    std::optional<PolarityVote> vote_;  ///< until the first fill of a live source
    std::optional<TemplateCheck> check_;
    Guarded<std::vector<std::uint32_t>> misfits_;
    calo::Clusterer clusterer_;
    const LaserTracker& laser_;
    calo::Result result_;
    std::vector<calo::Pulse> corrected_;
    std::vector<calo::Pulse> fitting_;
    std::vector<calo::ChannelSummary> flaggedChannels_;
    std::vector<calo::Pulse> flaggedPulses_;
};

}  // namespace beambench::bench
