#pragma once

// How each channel's peaks are measured, from the settings and from what a recording has shown.

#include "bench/calibration/calibration.hpp"
#include "engine/peaks/peaks.hpp"

namespace beambench::bench {

/// The choices of [peaks], with each channel's own section on top.
[[nodiscard]] std::vector<PeakChoices> peakChoicesOf(const Settings& settings, std::size_t channels);

/// The rules of each channel of the crate that the settings are for. `config` gives what the choices leave open,
/// and `constants` what was found in a recording. Throws InputError for choices that do not suit the records.
[[nodiscard]] std::vector<peaks::Rules> peakRulesOf(const Settings& settings, const calo::Config& config,
                                                    const Detector& detector, const db::RunConstants& constants);

/// As db::EnergyScale::method: all that the size of a channel's heights or charges depends on.
[[nodiscard]] std::string methodOf(bool ofCharge, const peaks::Rules& rules, const db::ChannelDescription& channel,
                                   const db::SampleScale& scale);

/// The unit of a charge. Without a sample period it counts samples in place of ns.
[[nodiscard]] std::string chargeUnitOf(const std::string& heightUnit, bool hasPeriod);

}  // namespace beambench::bench
