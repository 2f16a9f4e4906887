#pragma once

// What the layers below need, worked out from the settings. Contradictions throw InputError.

#include "bench/settings/settings.hpp"
#include "drivers/instruments/pulser.hpp"

namespace beambench::bench {

/// The settings with a fresh seed drawn, unless they name one.
[[nodiscard]] Settings withSeed(Settings settings);

/// With the crate's number in place of {crate}.
[[nodiscard]] std::string withCrateNumber(std::string text, std::uint32_t crate);
[[nodiscard]] wire::ChannelMap channelMapOf(const Settings& settings);
[[nodiscard]] utca::CrateSetup crateSetupOf(const Settings& settings);
[[nodiscard]] instruments::PulseTrain pulseTrainOf(const Settings& settings);
[[nodiscard]] std::vector<emulator::Defect> defectsOf(const Settings& settings);
[[nodiscard]] utca::RetryPolicy retryPolicyOf(const Settings& settings);
/// For reading the registers of a crate that may be another program's.
[[nodiscard]] utca::RetryPolicy lookingPolicyOf(const Settings& settings);
[[nodiscard]] calo::Config engineConfigOf(const Settings& settings, const wire::ChannelMap& map,
                                          std::uint32_t samples, const db::SampleScale& scale = {});

}  // namespace beambench::bench
