#pragma once

// What the layers below need, worked out from the settings. Contradictions throw InputError.

#include "bench/settings/settings.hpp"
#include "drivers/instruments/pulser.hpp"

namespace beambench::bench {

/// The settings with a fresh seed drawn, unless they name one.
[[nodiscard]] Settings withSeed(Settings settings);

[[nodiscard]] wire::ChannelMap channelMapOf(const Settings& settings);
[[nodiscard]] utca::CrateSetup crateSetupOf(const Settings& settings);
[[nodiscard]] instruments::PulseTrain pulseTrainOf(const Settings& settings);
[[nodiscard]] std::vector<emulator::Defect> defectsOf(const Settings& settings);
[[nodiscard]] utca::RetryPolicy retryPolicyOf(const Settings& settings);
[[nodiscard]] calo::Config engineConfigOf(const Settings& settings, const wire::ChannelMap& map,
                                          std::uint32_t samples, const db::SampleScale& scale = {});

}  // namespace beambench::bench
