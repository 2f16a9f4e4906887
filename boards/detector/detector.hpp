#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "boards/detector/beam.hpp"
#include "boards/detector/conditions.hpp"
#include "boards/detector/defects.hpp"
#include "boards/detector/noise.hpp"
#include "drivers/wire/channel_map.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::emulator {

class Random;

/// Each channel's own constants are drawn around these.
struct DetectorSettings {
    std::uint64_t seed = 1;  ///< apart from the beam's, so that one detector can see many runs
    double pedestal = -1725;
    double pedestalSpread = 12;
    double noise = 2.5;
    double gain = 1;  ///< counts of peak height for each MeV; below 0, pulses go down
    double gainSpread = 0.05;
    double delaySpreadNs = 0.3;
    double resolution = 0.046;  ///< relative, at 1 GeV
    double laserMev = 1000;
    double breakdownVolts = 65;
    double overVolts = 2.5;  ///< at which, and at 25 degrees, the gains are as above
    double celsius = 25;
    std::vector<Defect> defects;
};

struct ChannelTruth {
    double pedestal = 0;
    double noise = 0;
    double gain = 0;
    double delayNs = 0;
    double breakdownVolts = 0;
    double laserShare = 1;  ///< of its fibre
    double countsPerDacStep = 0;
    std::size_t input = 0;  ///< where the sensor's cable leads
    bool dead = false;
    std::int16_t stuckBits = 0;  ///< at 1
    double darkMhz = 0;
    double crosstalk = 0;    ///< onto the next channel
    double compression = 0;  ///< at full scale
};

/// The truth about one pulse in one channel.
struct Pulse {
    double timeNs = 0;  ///< of its peak, the channel's delay included
    double height = 0;  ///< in counts
};

/// The truth about one waveform of every channel.
struct Shot {
    std::uint64_t key = 0;  ///< chooses the noise
    std::vector<Positron> positrons;
    std::vector<std::vector<Pulse>> pulses;  ///< for each channel, in time order
    // These are for each channel, or empty.
    std::vector<double> pedestalShifts;
    std::vector<double> pulserHeights;
    double pulserWidthNs = 0;
    double pulserPeriodNs = 1;
    double pulserPhaseNs = 0;
};

/// A calorimeter in a beam, and the ADCs behind it. Everything follows from the seed and the index of a shot.
class Detector {
public:
    Detector(wire::ChannelMap map, const BeamSettings& beam, const DetectorSettings& settings, std::uint64_t seed);

    [[nodiscard]] const wire::ChannelMap& map() const { return map_; }
    [[nodiscard]] const BeamSettings& beam() const { return beam_; }
    [[nodiscard]] std::uint64_t seed() const { return seed_; }
    /// An index past the map's end is an input with no cable: it has a pedestal and noise, and no pulses.
    [[nodiscard]] const ChannelTruth& truth(std::size_t channel) const { return channels_.at(channel); }

    /// Replaces `shot` with the `index`-th waveform of a type.
    void shoot(wire::wfd5::TriggerType type, std::uint64_t index, wire::wfd5::Acquisition shape, Shot& shot,
               const Conditions& conditions = {}) const;

    /// Samples from `first` on. However a waveform is cut into calls, its samples are the same.
    void digitize(const Shot& shot, std::size_t channel, std::size_t first, std::span<std::int16_t> samples) const;

private:
    void spoil(const Defect& defect);
    void addDarkPulses(double lengthNs, Random& random, Shot& shot) const;
    /// From the sensors to the inputs.
    void carry(const Conditions& conditions, Random& random, Shot& shot) const;
    void shower(const Positron& positron, Random& random, Shot& shot) const;
    void deposit(std::size_t channel, double timeNs, double mev, Random& random, Shot& shot) const;

    wire::ChannelMap map_;
    BeamSettings beam_;
    DetectorSettings settings_;
    std::uint64_t seed_;
    bool hasDefects_ = false;
    NoisePool pool_;
    std::vector<ChannelTruth> channels_;
    // The face that the crystals cover, in crystals.
    double left_ = 0;
    double width_ = 0;
    double bottom_ = 0;
    double height_ = 0;
};

}  // namespace beambench::emulator
