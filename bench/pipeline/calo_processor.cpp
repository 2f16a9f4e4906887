#include "bench/pipeline/calo_processor.hpp"

#include <algorithm>

#include "bench/calibration/gain_drifts.hpp"

namespace beambench::bench {
namespace {

const EventCounter islandCount("islands", "Stretches of samples around a signal that were found and stored");
const EventCounter pulseCount("pulses", "Pulses that were fitted in the islands");
const EventCounter positronCount("positrons",
                                 "Clusters of pulses in neighbouring channels, each taken for one particle");
const EventCounter saturatedCount("fills_saturated", "Fills in which a channel reached the end of its ADC's range",
                                  EventCounter::Of::Events);
const EventCounter earlyPulseCount("fills_with_pulse_in_pedestal",
                                   "Fills with a pulse among the samples that give a channel's pedestal",
                                   EventCounter::Of::Events);
const EventCounter crowdedCount("fills_with_too_many_pulses",
                                "Fills with more pulses than can be fitted, which keep only their islands",
                                EventCounter::Of::Events);
const EventCounter longSignalCount(
    "fills_with_long_signal", "Fills with a signal far longer than a pulse, such as a flash, which is not fitted",
    EventCounter::Of::Events);

}  // namespace

CaloProcessor::CaloProcessor(const Tuning& tuning, calo::Clusterer clusterer, const LaserTracker& laser,
                             Backend backend)
    : config_(tuning.config),
      engine_(calo::makeEngine(config_, backend)),
      device_(engine_->device()),
      vote_(tuning.vote),
      check_(tuning.checksTemplates ? std::optional(TemplateCheck(config_)) : std::nullopt),
      clusterer_(std::move(clusterer)),
      laser_(laser) {}

void CaloProcessor::process(Event& event) {
    findPolarity(event.samples);
    result_ = engine_->process(event.samples);
    dropMisfits(result_);
    if (event.raw.isClipped) {
        flagClipped(event.raw.onlyChannel.value_or(0), result_);
    }
    event.banks.result = &result_;
    event.banks.histogram = result_.histogram;
    if (!config_.templates.empty()) {
        const std::span<const calo::Positron> positrons =
            clusterer_.cluster(withoutDrifts(result_.pulses, laser_.drifts(), corrected_));
        event.banks.positrons = positrons;
        event.counts[positronCount] = positrons.size();
    }

    std::uint32_t flags = 0;
    for (const calo::ChannelSummary& channel : result_.channels) {
        flags |= channel.flags;
    }
    event.counts[islandCount] = result_.islands.size();
    event.counts[pulseCount] = result_.pulses.size();
    event.counts[saturatedCount] = (flags & calo::kSaturated) != 0 ? 1 : 0;
    event.counts[earlyPulseCount] = (flags & calo::kPulseInPedestal) != 0 ? 1 : 0;
    event.counts[longSignalCount] = result_.hasLongSignal ? 1 : 0;
    event.counts[crowdedCount] = result_.tooManyPulses ? 1 : 0;
}

bool CaloProcessor::finish(db::EventContent& banks) {
    banks.histogram = engine_->flush();
    return banks.histogram.has_value();
}

void CaloProcessor::describe(RunStatus& status) const {
    for (const std::uint32_t c : misfits_.copy()) {
        if (c < status.channels.size()) {
            status.channels[c].templateMisfits = true;
        }
    }
}

void CaloProcessor::findPolarity(const calo::Fill& fill) {
    std::optional<PolarityVote> vote = std::exchange(vote_, std::nullopt);
    if (!vote) {
        return;
    }
    vote->add(fill);
    calo::Config found = config_;
    vote->applyTo(found);
    if (std::ranges::count(found.channels, calo::Polarity::Negative, &calo::Channel::polarity) != 0) {
        engine_ = calo::makeEngine(found, engine_->backend());
        vote->applyTo(config_);
    }
}

void CaloProcessor::dropMisfits(calo::Result& result) {
    constexpr std::size_t kFewestToJudge = 20;
    constexpr std::size_t kEnoughInChannel = 500;
    if (!check_) {
        return;
    }
    if (check_->evidence() < kEnoughInChannel * config_.channels.size()) {
        check_->add(result);
        misfits_.update([&](std::vector<std::uint32_t>& channels) { channels = check_->misfits(kFewestToJudge); });
    }
    if (const std::vector<std::uint32_t> misfits = misfits_.copy(); !misfits.empty()) {
        fitting_.clear();
        std::ranges::copy_if(result.pulses, std::back_inserter(fitting_), [&](const calo::Pulse& pulse) {
            return !std::ranges::binary_search(misfits, pulse.channel);
        });
        result.pulses = fitting_;
    }
}

void CaloProcessor::flagClipped(std::uint32_t channel, calo::Result& result) {
    flaggedChannels_.assign(result.channels.begin(), result.channels.end());
    flaggedChannels_[channel].flags |= calo::kSaturated;
    result.channels = flaggedChannels_;
    flaggedPulses_.assign(result.pulses.begin(), result.pulses.end());
    if (!flaggedPulses_.empty()) {
        std::ranges::max_element(flaggedPulses_, {}, &calo::Pulse::height)->flags |= calo::kPulseSaturated;
    }
    result.pulses = flaggedPulses_;
}

}  // namespace beambench::bench
