#pragma once

#include "beambench/calo.hpp"
#include "bench/api/bench.hpp"
#include "bench/readout/processor.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/guarded.hpp"

namespace beambench::bench {

/// Follows each channel over windows of fills. A beam lights the crystals unevenly, so a channel's rate is
/// compared with its neighbours' rates. Even that is left out for front-panel triggers, since a test beam or a
/// source lights only a few channels.
class ChannelWatch final : public Monitor {
public:
    /// The configuration must outlive it.
    ChannelWatch(const calo::Config& config, const Settings::Alarms& limits, const Detector& detector = {});

    void observe(const Event& event) override;
    void describe(RunStatus& status) const override { status.channels = channels(); }

    void add(const calo::Result& result);
    /// Any thread may ask. The values are of the last whole window or, until there is one, of all fills so far.
    [[nodiscard]] std::vector<ChannelStatus> channels() const { return shared_.copy(); }

private:
    struct Sums {
        double fills = 0;  ///< the fills in which the channel was present
        double hits = 0;
        double heights = 0;
        double quietFills = 0;
        double pedestals = 0;
        double variances = 0;
    };

    [[nodiscard]] ChannelHealth judge(std::size_t channel) const;
    void publish(bool whole);

    const calo::Config& config_;
    Settings::Alarms limits_;
    std::vector<db::SampleScale> scales_;
    std::uint64_t fills_ = 0;
    std::vector<Sums> sums_;
    std::vector<std::optional<double>> firstPedestals_;
    Guarded<std::vector<ChannelStatus>> shared_;
};

}  // namespace beambench::bench
