#pragma once

// What the layers below need, worked out from the settings. Contradictions throw InputError.

#include "bench/settings/settings.hpp"
#include "db/channel_map_file.hpp"
#include "drivers/instruments/pulser.hpp"

namespace beambench::bench {

/// The settings with a fresh seed drawn, unless they name one.
[[nodiscard]] Settings withSeed(Settings settings);

/// With the crate's number in place of {crate}.
[[nodiscard]] std::string withCrateNumber(std::string text, std::uint32_t crate);
[[nodiscard]] wire::ChannelMap channelMapOf(const Settings::Crate& crate);
/// The same map with the labels of crate.channel_map. The standard cabling has no labels.
[[nodiscard]] db::LabelledChannelMap labelledMapOf(const Settings::Crate& crate);
[[nodiscard]] utca::CrateSetup crateSetupOf(const Settings::Crate& crate, const Settings::Trigger& trigger);
/// The same for a channel map that has been read already.
[[nodiscard]] utca::CrateSetup crateSetupOf(const Settings::Crate& crate, const Settings::Trigger& trigger,
                                            wire::ChannelMap map);
/// Throws InputError if a trigger of the pattern would come while the boards still record the one before.
void requireRoomBetweenTriggers(const utca::CrateSetup& setup, const emulator::TriggerPattern& pattern);
/// `recordNs` is the length of the digitizer's records.
[[nodiscard]] instruments::PulseTrain pulseTrainOf(const Settings::Pulser& pulser, calo::Polarity polarity,
                                                   double recordNs);
[[nodiscard]] std::vector<emulator::Defect> defectsOf(const Settings::Emulator& emulated,
                                                      const Settings::Crate& crate);
[[nodiscard]] utca::RetryPolicy retryPolicyOf(const Settings::Crate& crate);
/// The retry policy for reading the registers of a crate that another program may be using.
[[nodiscard]] utca::RetryPolicy lookingPolicyOf(const Settings::Crate& crate);
[[nodiscard]] calo::Config engineConfigOf(const Settings& settings, const wire::ChannelMap& map,
                                          std::uint32_t samples, const db::SampleScale& scale = {});

}  // namespace beambench::bench
