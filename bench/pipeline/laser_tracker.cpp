#include "bench/pipeline/laser_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "bench/calibration/gain_drifts.hpp"

namespace beambench::bench {
namespace {

/// A pulse is added up over this many samples on either side of its peak.
constexpr std::ptrdiff_t kLaserGateSamples = 3;
/// A change by more than this factor is a fault of the laser or of the sensor, and no drift.
constexpr double kLargestDrift = 1.5;

}  // namespace

LaserTracker::LaserTracker(const Settings& settings, const SourceInfo& source)
    : source_(source),
      calib_(settings.calib),
      leastHeight_(settings.calo.engine.threshold),
      channels_(source.map.size()),
      numbers_(source.map.size()),
      layout_(driftLayout(source.map.size())) {
    if (calib_.laserMonitor >= std::ssize(channels_)) {
        throw InputError(fmt::format("calib.laser_monitor is {}, but the channels are 0 to {}",
                                     calib_.laserMonitor, channels_.size() - 1));
    }
    std::iota(numbers_.begin(), numbers_.end(), std::uint16_t{0});
}

void LaserTracker::observe(const RawEvent& event) {
    if (calib_.laserShots == 0 || !event.crate || event.crate->type != wire::wfd5::TriggerType::Laser ||
        event.info.damage != 0) {
        return;
    }
    event.crate->swapBigEndianSamples();
    std::uint32_t waveforms = 0;
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        const wire::ChannelIndex* index = event.crate->channel(source_.map[c].slot, source_.map[c].channel);
        for (std::uint32_t w = 0; index != nullptr && w < index->waveforms; ++w) {
            addShot(event.crate->samples(*index, w), channels_[c]);
            waveforms = std::max(waveforms, w + 1);
        }
    }
    // The event is stored as it came.
    event.crate->swapBigEndianSamples();
    shots_ += waveforms;
    if (shots_ >= calib_.laserShots) {
        endBlock();
    }
}

void LaserTracker::addShot(std::span<const std::int16_t> samples, Channel& channel) const {
    const auto early = samples.first(std::min<std::size_t>(samples.size() / 8, 100));
    if (early.empty()) {
        return;
    }
    const double pedestal = std::accumulate(early.begin(), early.end(), 0.0) / static_cast<double>(early.size());
    const auto [lowest, highest] = std::ranges::minmax_element(samples);
    const auto peak = *highest - pedestal > pedestal - *lowest ? highest : lowest;
    const bool isClipped = *peak <= wire::wfd5::kAdcMin || *peak >= wire::wfd5::kAdcMax;
    if (isClipped || std::abs(*peak - pedestal) <= leastHeight_ || peak - samples.begin() < kLaserGateSamples ||
        samples.end() - peak <= kLaserGateSamples) {
        return;
    }
    const double sum = std::accumulate(peak - kLaserGateSamples, peak + kLaserGateSamples + 1, 0.0);
    channel.sum += std::abs(sum - (pedestal * ((2 * kLaserGateSamples) + 1)));
    ++channel.pulses;
}

void LaserTracker::endBlock() {
    std::vector<double> factors;
    for (Channel& own : channels_) {
        // If more than a few pulses were too small or too large, the others' mean would be biased.
        const double mean = own.pulses >= 0.98 * shots_ ? own.sum / own.pulses : 0;
        own = {.firstMean = hasFirstBlock_ ? own.firstMean : mean};
        factors.push_back(mean / own.firstMean);
    }
    shots_ = 0;
    if (!std::exchange(hasFirstBlock_, true)) {
        return;
    }
    const double light = calib_.laserMonitor >= 0 ? factors[static_cast<std::size_t>(calib_.laserMonitor)] : 1;
    std::vector<std::size_t> lost;
    for (std::size_t c = 0; c < channels_.size(); ++c) {
        if (const double factor = factors[c] / light; factor > 1 / kLargestDrift && factor < kLargestDrift) {
            drifts_.resize(channels_.size(), 1);
            drifts_[c] = static_cast<float>(factor);
            largestPercent_ = std::max(largestPercent_.load(), 100 * std::abs(factor - 1));
        } else if (channels_[c].firstMean > 0) {
            lost.push_back(c);
        }
    }
    if (!lost.empty()) {
        warning_(
            fmt::format("the laser's pulses have vanished or jumped, so these channels keep their last "
                        "correction of the gain: {}",
                        fmt::join(lost, ", ")));
    }
}

void LaserTracker::process(Event& event) {
    if (!drifts_.empty()) {
        columns_ = {std::span<const std::uint16_t>(numbers_), drifts()};
        event.tables.push_back({&layout_, columns_});
    }
}

void LaserTracker::describe(RunStatus& status) const {
    status.monitoring.counters.push_back(
        {"gain_correction_percent",
         "The largest change of a channel's gain that was corrected with the laser, in %", Counter::Kind::Level,
         largestPercent_.load()});
}

}  // namespace beambench::bench
