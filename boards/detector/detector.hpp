#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "boards/detector/beam.hpp"
#include "boards/detector/conditions.hpp"
#include "boards/detector/defects.hpp"
#include "boards/detector/noise.hpp"
#include "boards/detector/sampling.hpp"
#include "boards/detector/sipm.hpp"

namespace beambench::emulator {

class Random;

/// The typical constants of a channel. Each channel's own are drawn at random around them.
struct DetectorSettings {
    std::uint64_t seed = 1;   ///< separate from the beam's seed, so that one detector can see many runs
    double pedestal = -1725;  ///< in ADC counts, as are the next two
    double pedestalSpread = 12;
    double noise = 2.5;
    double gain = 1;  ///< counts of peak height for each MeV; below 0, pulses go down
    double gainSpread = 0.05;
    double delaySpreadNs = 0.3;
    double resolution = 0.046;      ///< the relative energy resolution at 1 GeV
    double stochasticPercent = -1;  ///< the same in percent, which wins unless it is below 0
    double photonTimePs = 30;       ///< how much the photons' arrival blurs the time of a pulse of 1 GeV
    double clockJitterPs = 20;      ///< of each channel's samples
    double showerWanderMm = 2.3;    ///< how far the middle of a shower of 1 GeV is from its particle, rms
    double darkKhz = 0;
    double crosstalkPercent = 10;  ///< the chance that a fired cell fires at least one more
    double afterpulsePercent = 5;
    double gainDriftPercentPerHour = 0;
    double laserMev = 1000;
    double flashMev = 0;    ///< the flash at the injection starts as high as a pulse of this energy
    double flashUs = 1.5;   ///< its decay time
    double sagPercent = 0;  ///< how far the gain drops at the injection
    double sagUs = 9;       ///< the time constant of its recovery
    double breakdownVolts = 65;
    double overVolts = 2.5;  ///< `gain` holds at this bias above the breakdown voltage, and at 25 °C
    double celsius = 25;
    std::vector<Defect> defects;

    [[nodiscard]] double resolutionAt1Gev() const {
        return stochasticPercent >= 0 ? stochasticPercent / 100 : resolution;
    }
};

/// Where a channel's crystal is, counted in crystals.
struct Place {
    int x = 0;
    int y = 0;
};

/// The true constants of one channel, which commissioning tries to measure.
struct ChannelTruth {
    double pedestal = 0;
    double noise = 0;
    double gain = 0;
    double delayNs = 0;
    double breakdownVolts = 0;
    double laserShare = 1;  ///< the light that its fibre carries, relative to the mean
    double countsPerDacStep = 0;
    std::size_t input = 0;  ///< the channel that the sensor's cable leads to
    bool dead = false;
    std::int16_t stuckBits = 0;  ///< the bits that are always 1
    double darkMhz = 0;
    double crosstalk = 0;    ///< the share of its signal that also reaches the next channel
    double compression = 0;  ///< the share of its signal that is lost at full scale
    Sipm sipm;               ///< at the nominal bias
    double gainDriftPerSecond = 0;
    double sag = 0;  ///< the share of its gain that it loses at the injection
};

/// What lights the detector during a shot. The numbers enter the random seed, so they must not change.
enum class ShotKind : std::uint8_t {
    Fill = 1,      ///< the decays of the muons in a storage ring
    Laser = 2,     ///< one flash into all channels, in the middle of the record
    Dark = 3,      ///< no light, so only the pedestal and the noise
    TestBeam = 4,  ///< one particle, which causes the trigger
};

/// The part of a shot that a digitizer records.
struct RecordShape {
    std::uint32_t samples = 0;
    std::uint32_t triggerSample = 0;  ///< a test beam's particle arrives within two samples after this one
};

/// A shot is all that happens in the detector during one record: the truth behind one waveform of every channel.
struct Shot {
    std::uint64_t key = 0;  ///< chooses the noise
    double sampleNs = 0;    ///< the sample period of the detector that made it
    std::vector<Positron> positrons;
    std::vector<std::vector<Pulse>> pulses;  ///< for each channel, in time order
    // These three have a value in ADC counts for each channel, or are empty.
    std::vector<double> pedestalShifts;
    std::vector<double> pulserHeights;
    std::vector<double> flashHeights;
    double pulserWidthNs = 0;
    double pulserPeriodNs = 1;
    double pulserPhaseNs = 0;
};

/// A calorimeter in a beam, and the ADCs behind it, for any emulated digitizer. Every sample follows from the
/// seeds and from the kind and index of its shot, so shots can be made in any order.
class Detector {
public:
    /// There is a channel for each of `places`. After them come `spareInputs` inputs without a cable, which have a
    /// pedestal and noise but no pulses. Throws InputError if there is no place, or if the sampling makes no
    /// sense.
    Detector(std::vector<Place> places, const Sampling& sampling, const BeamSettings& beam,
             const DetectorSettings& settings, std::uint64_t seed, std::size_t spareInputs = 0);

    [[nodiscard]] std::span<const Place> places() const { return places_; }
    [[nodiscard]] const Sampling& sampling() const { return sampling_; }
    [[nodiscard]] const BeamSettings& beam() const { return beam_; }
    [[nodiscard]] std::uint64_t seed() const { return seed_; }
    [[nodiscard]] const ChannelTruth& truth(std::size_t channel) const { return channels_.at(channel); }

    /// Replaces `shot` with the `index`-th shot of a kind.
    void shoot(ShotKind kind, std::uint64_t index, RecordShape shape, Shot& shot,
               const Conditions& conditions = {}) const;

    /// Writes a channel's samples from sample `first` on. However a waveform is cut into calls, it is the same.
    void digitize(const Shot& shot, std::size_t channel, std::size_t first, std::span<std::int16_t> samples) const;

private:
    /// The two streams of a shot's random numbers. Settings that turn the fluctuations off leave the light as it
    /// is.
    struct Luck;

    void addDefect(const Defect& defect);
    void drawSipms();
    [[nodiscard]] double injectionNs() const { return beam_.injectionSample * sampling_.sampleNs; }
    [[nodiscard]] Positron drawTestBeamParticle(std::uint64_t index, RecordShape shape,
                                                const Conditions& conditions) const;
    void addInFillLaser(double lengthNs, const Conditions& conditions, Luck& luck, Shot& shot) const;
    /// Adds the flash of the injection, and lowers the pulses that follow it.
    void inject(const Conditions& conditions, Shot& shot) const;
    void flashLaser(double timeNs, const Conditions& conditions, Luck& luck, Shot& shot) const;
    void addDarkPulses(double lengthNs, const Conditions& conditions, Luck& luck, Shot& shot) const;
    /// A sensor's over-voltage, divided by the nominal one.
    [[nodiscard]] double overVoltageOf(const ChannelTruth& truth, const Conditions& conditions) const;
    /// Applies what lies between the light and the ADC: bias, temperature, cables, offsets and the pulser.
    void applyConditions(const Conditions& conditions, Random& random, Shot& shot) const;
    void shower(const Positron& positron, Luck& luck, Shot& shot) const;
    void deposit(std::size_t channel, double timeNs, double mev, Luck& luck, Shot& shot) const;

    std::vector<Place> places_;
    Sampling sampling_;
    BeamSettings beam_;
    DetectorSettings settings_;
    std::uint64_t seed_;
    bool hasDefects_ = false;
    NoisePool pool_;
    std::vector<ChannelTruth> channels_;
    // The rectangle that the crystals cover, in crystal widths.
    double left_ = 0;
    double width_ = 0;
    double bottom_ = 0;
    double height_ = 0;
    Place middle_;  ///< the crystal that is nearest to the middle of that rectangle
};

}  // namespace beambench::emulator
