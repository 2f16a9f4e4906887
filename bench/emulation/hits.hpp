// The beam without waveforms: true times, and energies with the detector's resolution and sag. Pile-up comes from
// the T-method's dead time.
#pragma once

#include "bench/settings/settings.hpp"
#include "engine/calo/pulses/sag.hpp"

namespace beambench::bench {

/// The time from the injection to the end of a fill.
[[nodiscard]] double endNsOf(const Settings::Crate& crate, const emulator::BeamSettings& beam);
[[nodiscard]] precession::TSpectrum emptyTSpectrum(const Settings& settings);

/// Draws the hits of one fill after another. The settings must outlive it.
class HitSource {
public:
    HitSource(const Settings& settings, std::uint64_t seed);

    /// The hits are valid until the next call.
    std::span<const precession::Hit> draw(std::uint64_t fill);

private:
    const Settings& settings_;
    std::uint64_t seed_;
    calo::Sag sag_;  ///< the mean of the emulated channels, as one channel
    std::vector<emulator::Positron> positrons_;
    std::vector<precession::Hit> hits_;
};

/// Uses all cores, and gives the same result on any number of them.
[[nodiscard]] precession::TSpectrum simulateHits(const Settings& settings, std::uint64_t fills);

}  // namespace beambench::bench
