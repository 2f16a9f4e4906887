#pragma once

#include "boards/detector/detector.hpp"
#include "boards/utca/trigger.hpp"
#include "drivers/wire/channel_map.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::emulator {

inline constexpr Sampling kWfd5Sampling{.sampleNs = wire::wfd5::kSampleNs,
                                        .adcMin = wire::wfd5::kAdcMin,
                                        .adcMax = wire::wfd5::kAdcMax,
                                        .countsPerVolt = 2000,
                                        .countsPerDacStep = 0.0526};

/// The emulated detector, cabled to the WFD5 boards of a crate.
class CrateDetector : public Detector {
public:
    CrateDetector(wire::ChannelMap map, const BeamSettings& beam, const DetectorSettings& settings,
                  std::uint64_t seed);

    [[nodiscard]] const wire::ChannelMap& map() const { return map_; }
    /// The detector's channel behind an input of a board. An input that is not in the map has only noise.
    [[nodiscard]] std::size_t channelAt(unsigned slot, unsigned input) const;

    /// Replaces `shot` with the one behind a trigger's `waveform`-th waveform.
    void shootFor(const Trigger& trigger, std::uint32_t waveform, Shot& shot) const;

private:
    wire::ChannelMap map_;
};

}  // namespace beambench::emulator
