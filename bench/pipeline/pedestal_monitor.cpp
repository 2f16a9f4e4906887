#include "bench/pipeline/pedestal_monitor.hpp"

#include <cmath>

namespace beambench::bench {

void PedestalMonitor::observe(const Event& event) {
    for (std::size_t c = 0; c < baselines_.size(); ++c) {
        const calo::ChannelSummary& channel = event.banks.result->channels[c];
        if ((channel.flags & (calo::kAbsent | calo::kPulseInPedestal)) == 0) {
            ++baselines_[c].fills;
            baselines_[c].pedestals += channel.pedestal(pedestalSamples_);
            baselines_[c].variances += channel.variance(pedestalSamples_);
            baselines_[c].boardSerial = boardSerialOf(source_, event.raw, c);
        }
    }
}

std::vector<db::PedestalMeasurement> PedestalMonitor::measurements() const {
    std::vector<db::PedestalMeasurement> measured;
    for (std::uint32_t c = 0; c < baselines_.size(); ++c) {
        const Baseline& baseline = baselines_[c];
        if (const auto fills = static_cast<double>(baseline.fills); fills > 0) {
            measured.push_back({c, baseline.boardSerial, baseline.fills,
                                source_.scaleOf(c).ofEngine(baseline.pedestals / fills),
                                source_.scaleOf(c).step * std::sqrt(baseline.variances / fills)});
        }
    }
    return measured;
}

}  // namespace beambench::bench
