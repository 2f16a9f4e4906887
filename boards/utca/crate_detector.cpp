#include "boards/utca/crate_detector.hpp"

#include <algorithm>

namespace beambench::emulator {
namespace {

std::vector<Place> placesOf(const wire::ChannelMap& map) {
    std::vector<Place> places;
    for (const wire::Cable& cable : map) {
        places.push_back({cable.x, cable.y});
    }
    return places;
}

ShotKind shotKindOf(wire::wfd5::TriggerType type) {
    using enum wire::wfd5::TriggerType;
    switch (type) {
        case Muon:
            return ShotKind::Fill;
        case Laser:
            return ShotKind::Laser;
        case Readout:
            return ShotKind::TestBeam;
        default:
            return ShotKind::Dark;
    }
}

}  // namespace

CrateDetector::CrateDetector(wire::ChannelMap map, const BeamSettings& beam, const DetectorSettings& settings,
                             std::uint64_t seed)
    : Detector(placesOf(map), kWfd5Sampling, beam, settings, seed,
               std::size_t{wire::amc13::kSlots} * wire::wfd5::kChannels),
      map_(std::move(map)) {}

std::size_t CrateDetector::channelAt(unsigned slot, unsigned input) const {
    const auto cable =
        std::ranges::find_if(map_, [&](const wire::Cable& c) { return c.slot == slot && c.channel == input; });
    const auto index = static_cast<std::size_t>(cable - map_.begin());
    return cable != map_.end() ? index : index + ((slot - 1) * std::size_t{wire::wfd5::kChannels}) + input;
}

void CrateDetector::shootFor(const Trigger& trigger, std::uint32_t waveform, Shot& shot) const {
    Conditions conditions = trigger.conditions;
    conditions.seconds = static_cast<double>(trigger.clock) * wire::wfd5::kClockTickNs * 1e-9;
    conditions.dacSteps.resize(map_.size());
    std::ranges::transform(map_, conditions.dacSteps.begin(), [&](const wire::Cable& cable) {
        return trigger.boards.at(cable.slot - 1).dacSteps.at(cable.channel);
    });
    // In front-panel mode the gap is the number of sample pairs before the trigger.
    const wire::wfd5::Acquisition longest = trigger.longest();
    shoot(shotKindOf(trigger.type), trigger.firstShot + waveform,
          {.samples = longest.bursts * wire::wfd5::kBurstSamples, .triggerSample = 2 * longest.gap}, shot,
          conditions);
}

}  // namespace beambench::emulator
