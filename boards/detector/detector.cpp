#include "boards/detector/detector.hpp"

#include <algorithm>
#include <cmath>

#include "beambench/errors.hpp"
#include "boards/detector/pulse_shape.hpp"
#include "boards/detector/random.hpp"

namespace beambench::emulator {
namespace {

// A shower is a narrow core and a wide halo, in crystal widths. On average 70 % is in the crystal that was hit.
constexpr double kCoreShare = 0.82;
constexpr double kCoreWidth = 0.135;
constexpr double kHaloWidth = 0.65;
constexpr double kShowerReach = 3;
constexpr double kFaintestMev = 0.2;
constexpr double kCrystalMm = 25;
/// The photons' arrival blurs no pulse's time by more than it does that of this energy, which is a few photons.
constexpr double kFewPhotonsMev = 2;
/// A laser pulse with fewer photoelectrons than this is made of single cells.
constexpr double kCountablePhotoelectrons = 40;

constexpr double kBreakdownVoltsPerKelvin = 0.06;
constexpr double kLaserJitter = 0.01;  ///< the relative spread of the laser's light from shot to shot
constexpr double kPulserEdgeNs = 6.25;

/// The part of a Gaussian that falls on a crystal whose centre is `distance` away.
double shareAcross(double distance, double width) {
    const double scale = 1 / (width * std::numbers::sqrt2);
    return (std::erf((distance + 0.5) * scale) - std::erf((distance - 0.5) * scale)) / 2;
}

/// Draws the pulser's signal alone: its channel has no sensor, and there is no beam while the pulser is used.
void addPulser(const Shot& shot, double height, const Baseline& baseline, double sampleNs, std::size_t first,
               std::span<const std::int16_t> noise, std::span<std::int16_t> samples) {
    for (std::size_t i = 0; i < samples.size(); ++i) {
        const double ns =
            std::fmod(shot.pulserPhaseNs + (static_cast<double>(first + i) * sampleNs), shot.pulserPeriodNs);
        const double inside = std::min(ns, shot.pulserWidthNs + kPulserEdgeNs - ns);
        samples[i] = baseline.digitize(noise[i], height * std::clamp(inside / kPulserEdgeNs, 0.0, 1.0));
    }
}

/// The flash of the injection in one channel. It rises at once, and decays exponentially.
struct Flash {
    double height;
    double startNs;
    double decayNs;

    /// The time by which it has faded to a hundredth of a count.
    [[nodiscard]] double endNs() const { return startNs + (decayNs * std::log1p(100 * std::abs(height))); }
    [[nodiscard]] double at(double ns) const {
        return height != 0 && ns >= startNs ? height * std::exp((startNs - ns) / decayNs) : 0;
    }
};

void addFlash(const Flash& flash, const Baseline& baseline, double sampleNs, std::size_t first,
              std::span<const std::int16_t> noise, std::span<std::int16_t> samples) {
    const auto end = std::min(static_cast<std::size_t>(flash.endNs() / sampleNs), first + samples.size());
    for (auto t = std::max(static_cast<std::size_t>(flash.startNs / sampleNs), first); t < end; ++t) {
        samples[t - first] = baseline.digitize(noise[t - first], flash.at(static_cast<double>(t) * sampleNs));
    }
}

/// Computes again the samples that pulses reach, so that signal and noise are rounded together.
void addPulses(std::span<const Pulse> pulses, const Flash& flash, const Baseline& baseline, double sampleNs,
               std::size_t first, std::span<const std::int16_t> noise, std::span<std::int16_t> samples) {
    const auto timeOf = [&](std::size_t i) { return static_cast<double>(first + i) * sampleNs; };
    auto oldest = std::ranges::lower_bound(pulses, timeOf(0) - kPulseEndNs, {}, &Pulse::timeNs);
    for (std::size_t i = 0; oldest != pulses.end(); ++oldest) {
        const double start = ((oldest->timeNs + kPulseStartNs) / sampleNs) - static_cast<double>(first);
        i = std::max(i, static_cast<std::size_t>(std::max(start, 0.0)));
        if (i >= samples.size()) {
            return;
        }
        for (; i < samples.size() && timeOf(i) < oldest->timeNs + kPulseEndNs; ++i) {
            double signal = flash.at(timeOf(i));
            for (auto pulse = oldest; pulse != pulses.end() && pulse->timeNs + kPulseStartNs < timeOf(i);
                 ++pulse) {
                signal += pulse->height * pulseShape(timeOf(i) - pulse->timeNs);
            }
            samples[i] = baseline.digitize(noise[i], signal);
        }
    }
}

}  // namespace

struct Detector::Luck {
    Random light;
    Random fluctuations;
};

Detector::Detector(std::vector<Place> places, const Sampling& sampling, const BeamSettings& beam,
                   const DetectorSettings& settings, std::uint64_t seed, std::size_t spareInputs)
    : places_(std::move(places)), sampling_(sampling), beam_(beam), settings_(settings), seed_(seed), pool_(seed) {
    if (places_.empty() || !std::isfinite(sampling.sampleNs) || sampling.sampleNs <= 0 ||
        sampling.adcMin >= sampling.adcMax) {
        throw InputError(
            "an emulated detector needs at least one channel, a sample period above 0 ns, and an ADC range of at "
            "least two values");
    }
    constexpr double kFractions = 1 << kFractionBits;
    for (std::size_t c = 0; c < places_.size() + spareInputs; ++c) {
        Random random(settings.seed, Purpose::Constants, {c});
        const double pedestal = settings.pedestal + (settings.pedestalSpread * random.normal());
        channels_.push_back(
            {.pedestal = std::round(pedestal * kFractions) / kFractions,
             .noise = std::min(settings.noise * (0.9 + 0.2 * random.uniform()), kMaxNoiseCounts),
             .gain = settings.gain * std::exp(settings.gainSpread * random.normal()),
             .delayNs = settings.delaySpreadNs * random.normal(),
             .breakdownVolts = settings.breakdownVolts + (0.04 * settings.overVolts * random.normal()),
             .laserShare = 0.8 + (0.4 * random.uniform()),
             .countsPerDacStep =
                 std::copysign(sampling.countsPerDacStep * (0.98 + 0.04 * random.uniform()), -settings.pedestal),
             .input = c});
    }
    for (const Defect& defect : settings.defects) {
        addDefect(defect);
    }
    drawSipms();
    const auto [left, right] = std::ranges::minmax(places_, {}, &Place::x);
    const auto [bottom, top] = std::ranges::minmax(places_, {}, &Place::y);
    left_ = left.x - 0.5;
    width_ = right.x + 0.5 - left_;
    bottom_ = bottom.y - 0.5;
    height_ = top.y + 0.5 - bottom_;
    middle_ = std::ranges::min(places_, {}, [&](Place own) {
        return std::hypot(own.x - left_ - (width_ / 2), own.y - bottom_ - (height_ / 2));
    });
}

// The cell's height is such that single cells, with their crosstalk, add up to the detector's resolution.
void Detector::drawSipms() {
    for (std::size_t c = 0; c < places_.size(); ++c) {
        Random random(settings_.seed, Purpose::Fluctuations, {c});
        const auto around = [&](double mean, double reach) {
            return mean * (1 + (reach * ((2 * random.uniform()) - 1)));
        };
        ChannelTruth& own = channels_[c];
        own.sipm.darkKhz = around(settings_.darkKhz, 0.3);
        own.sipm.crosstalk = -std::log1p(-around(settings_.crosstalkPercent / 100, 0.15));
        own.sipm.afterpulse = settings_.afterpulsePercent / 100;
        own.sipm.cellHeight =
            own.gain * 1000 * std::pow(settings_.resolutionAt1Gev() * (1 - own.sipm.crosstalk), 2);
        own.gainDriftPerSecond = around(settings_.gainDriftPercentPerHour / 100 / 3600, 0.5);
        own.sag = around(settings_.sagPercent / 100, 0.3);
    }
}

void Detector::addDefect(const Defect& defect) {
    using enum Defect::Kind;
    ChannelTruth& channel = channels_.at(defect.channel);
    hasDefects_ = true;
    switch (defect.kind) {
        case Dead:
            channel.dead = true;
            break;
        case Noisy:
            channel.noise = std::min(4 * channel.noise, kMaxNoiseCounts);
            break;
        case StuckBit:  // The top bit of a signed ADC is also the sign of the sample.
            channel.stuckBits = static_cast<std::int16_t>(
                channel.stuckBits |
                (sampling_.adcMin < 0 && defect.argument + 1 == sampling_.bits() ? sampling_.adcMin
                                                                                 : 1 << defect.argument));
            break;
        case Swapped:
            std::swap(channel.input, channels_.at(defect.argument).input);
            break;
        case LowGain:
            channel.gain /= 2;
            break;
        case Hot:
            channel.darkMhz = 0.5;
            break;
        case Crosstalk:
            channel.crosstalk = 0.03;
            break;
        case Nonlinear:
            channel.compression = 0.15;
            break;
    }
}

void Detector::addDarkPulses(double lengthNs, const Conditions& conditions, Luck& luck, Shot& shot) const {
    for (std::size_t c = 0; c < places_.size(); ++c) {
        for (double ns = 0; channels_[c].darkMhz > 0;) {
            ns += 1000 * luck.light.exponential() / channels_[c].darkMhz;
            if (ns > lengthNs) {
                break;
            }
            deposit(c, ns, 50 + (100 * luck.light.exponential()), luck, shot);
        }
        channels_[c]
            .sipm.atOverVoltage(overVoltageOf(channels_[c], conditions))
            .addDarkCounts(lengthNs, luck.fluctuations, shot.pulses[c]);
    }
}

double Detector::overVoltageOf(const ChannelTruth& truth, const Conditions& conditions) const {
    const double nominalVolts = settings_.breakdownVolts + settings_.overVolts;
    const double warming = kBreakdownVoltsPerKelvin * (conditions.celsius.value_or(settings_.celsius) - 25);
    return std::max(conditions.biasVolts.value_or(nominalVolts) - truth.breakdownVolts - warming, 0.0) /
           (nominalVolts - truth.breakdownVolts);
}

void Detector::applyConditions(const Conditions& conditions, Random& random, Shot& shot) const {
    shot.pedestalShifts.resize(places_.size());
    shot.pulserHeights.assign(conditions.pulserVolts != 0 ? places_.size() : 0, 0);
    shot.pulserWidthNs = conditions.pulserWidthNs;
    shot.pulserPeriodNs = conditions.pulserPeriodNs;
    shot.pulserPhaseNs = conditions.pulserPeriodNs * random.uniform();
    std::vector<std::vector<Pulse>> arriving(hasDefects_ ? places_.size() : 0);
    // Calls take(input, height) for each input that a sensor's signal reaches.
    const auto route = [&](std::size_t sensor, double height, auto take) {
        const std::size_t input = channels_[sensor].input;
        for (const auto& [to, part] :
             {std::pair{input, height}, {(input + 1) % places_.size(), height * channels_[input].crosstalk}}) {
            if (part != 0 && !channels_[to].dead) {
                take(to,
                     part * (1 - channels_[to].compression * std::min(std::abs(part) / sampling_.codes(), 1.0)));
            }
        }
    };
    for (std::size_t c = 0; c < places_.size(); ++c) {
        const ChannelTruth& truth = channels_[c];
        shot.pedestalShifts[c] =
            truth.countsPerDacStep * (c < conditions.dacSteps.size() ? conditions.dacSteps[c] : 0);
        const double gain =
            overVoltageOf(truth, conditions) * std::exp(truth.gainDriftPerSecond * conditions.seconds);
        for (Pulse& pulse : shot.pulses[c]) {
            pulse.height *= gain;
            if (hasDefects_) {
                route(c, pulse.height,
                      [&](std::size_t to, double height) { arriving[to].push_back({pulse.timeNs, height}); });
            }
        }
        if (conditions.pulserCable == c && conditions.pulserVolts != 0) {
            route(c, conditions.pulserVolts * sampling_.countsPerVolt,
                  [&](std::size_t to, double height) { shot.pulserHeights[to] += height; });
        }
    }
    for (std::size_t c = 0; c < arriving.size(); ++c) {
        shot.pulses[c] = std::move(arriving[c]);
    }
    for (std::vector<Pulse>& pulses : shot.pulses) {
        if (!std::ranges::is_sorted(pulses, {}, &Pulse::timeNs)) {
            std::ranges::sort(pulses, {}, &Pulse::timeNs);
        }
    }
}

void Detector::shoot(ShotKind kind, std::uint64_t index, RecordShape shape, Shot& shot,
                     const Conditions& conditions) const {
    Luck luck{{seed_, Purpose::Light, {static_cast<std::uint64_t>(kind), index}},
              {seed_, Purpose::Fluctuations, {static_cast<std::uint64_t>(kind), index}}};
    const double sampleNs = sampling_.sampleNs;
    const double lengthNs = shape.samples * sampleNs;
    shot.key = luck.light.bits();
    shot.sampleNs = sampleNs;
    shot.positrons.clear();
    shot.pulses.resize(places_.size());
    for (std::vector<Pulse>& pulses : shot.pulses) {
        pulses.clear();
    }
    if (kind == ShotKind::Fill && conditions.beam) {
        drawFill(beam_, sampleNs, seed_, index, lengthNs - kPulseStartNs, shot.positrons);
    } else if (kind == ShotKind::TestBeam) {
        shot.positrons.push_back(drawTestBeamParticle(index, shape, conditions));
    } else if (kind == ShotKind::Laser) {
        flashLaser((lengthNs / 2) + (sampleNs * luck.light.uniform()), conditions, luck, shot);
    }
    for (const Positron& positron : shot.positrons) {
        shower(positron, luck, shot);
    }
    addDarkPulses(lengthNs, conditions, luck, shot);
    shot.flashHeights.clear();
    if (kind == ShotKind::Fill && beam_.inFillLaserEvery != 0 && index % beam_.inFillLaserEvery == 0) {
        addInFillLaser(lengthNs, conditions, luck, shot);
    }
    if (kind == ShotKind::Fill && conditions.beam) {
        inject(conditions, shot);
    }
    applyConditions(conditions, luck.light, shot);
}

// The stage carries the detector, so the spot moves the other way on it.
Positron Detector::drawTestBeamParticle(std::uint64_t index, RecordShape shape,
                                        const Conditions& conditions) const {
    Random random(seed_, Purpose::FrontPanel, {index});
    const auto crystalsFromMiddle = [&](double stageMm) {
        return (kStageMiddleMm - stageMm + (beam_.spotMm * random.normal())) / kCrystalMm;
    };
    return {(shape.triggerSample + (2 * random.uniform())) * sampling_.sampleNs,
            conditions.testBeamMev.value_or(beam_.testBeamMev),
            (middle_.x + crystalsFromMiddle(conditions.stageXMm) - left_) / width_,
            (middle_.y + crystalsFromMiddle(conditions.stageYMm) - bottom_) / height_};
}

// The shots are closest where the gain changes most, and move from fill to fill.
void Detector::addInFillLaser(double lengthNs, const Conditions& conditions, Luck& luck, Shot& shot) const {
    constexpr int kShots = 10;
    const double shift = luck.light.uniform();
    for (int k = 0; k < kShots && injectionNs() < lengthNs; ++k) {
        const double share = std::pow((k + shift) / kShots, 2);
        flashLaser(std::lerp(injectionNs(), lengthNs, share), conditions, luck, shot);
    }
}

void Detector::inject(const Conditions& conditions, Shot& shot) const {
    shot.flashHeights.resize(places_.size());
    for (std::size_t c = 0; c < places_.size(); ++c) {
        const ChannelTruth& own = channels_[c];
        shot.flashHeights[own.input] =
            channels_[own.input].dead ? 0 : settings_.flashMev * own.gain * overVoltageOf(own, conditions);
        for (Pulse& pulse : shot.pulses[c]) {
            if (own.sag != 0 && pulse.timeNs >= injectionNs()) {
                pulse.height *=
                    1 - (own.sag * std::exp((injectionNs() - pulse.timeNs) / (1000 * settings_.sagUs)));
            }
        }
    }
}

void Detector::flashLaser(double timeNs, const Conditions& conditions, Luck& luck, Shot& shot) const {
    const double mev = settings_.laserMev * (1 + kLaserJitter * luck.light.normal());
    for (std::size_t c = 0; c < places_.size(); ++c) {
        const ChannelTruth& own = channels_[c];
        const double ownMev = mev * own.laserShare;
        const double photoelectrons = ownMev * own.gain * (1 - own.sipm.crosstalk) / own.sipm.cellHeight;
        if (photoelectrons < kCountablePhotoelectrons) {
            own.sipm.atOverVoltage(overVoltageOf(own, conditions))
                .addFlash(timeNs + own.delayNs, photoelectrons, luck.fluctuations, shot.pulses[c]);
        } else {
            deposit(c, timeNs, ownMev, luck, shot);
        }
    }
}

void Detector::shower(const Positron& positron, Luck& luck, Shot& shot) const {
    const double wander =
        settings_.showerWanderMm / kCrystalMm / std::sqrt(std::max(positron.energyMev, 50.0) / 1000);
    const double x = left_ + (positron.x * width_) + (wander * luck.fluctuations.roughNormal());
    const double y = bottom_ + (positron.y * height_) + (wander * luck.fluctuations.roughNormal());
    for (std::size_t c = 0; c < places_.size(); ++c) {
        const double dx = places_[c].x - x;
        const double dy = places_[c].y - y;
        if (std::abs(dx) < kShowerReach && std::abs(dy) < kShowerReach) {
            const double share = (kCoreShare * shareAcross(dx, kCoreWidth) * shareAcross(dy, kCoreWidth)) +
                                 ((1 - kCoreShare) * shareAcross(dx, kHaloWidth) * shareAcross(dy, kHaloWidth));
            deposit(c, positron.timeNs, share * positron.energyMev, luck, shot);
        }
    }
}

/// Photon statistics in each crystal add up to the resolution of the whole shower.
void Detector::deposit(std::size_t channel, double timeNs, double mev, Luck& luck, Shot& shot) const {
    if (mev >= kFaintestMev) {
        const double seen = mev + (settings_.resolutionAt1Gev() * std::sqrt(1000 * mev) * luck.light.normal());
        const double blurPs =
            std::sqrt((settings_.photonTimePs * settings_.photonTimePs * 1000 / std::max(mev, kFewPhotonsMev)) +
                      (settings_.clockJitterPs * settings_.clockJitterPs));
        shot.pulses[channel].push_back(
            {timeNs + channels_[channel].delayNs + (blurPs / 1000 * luck.fluctuations.roughNormal()),
             std::max(seen, 0.0) * channels_[channel].gain});
    }
}

void Detector::digitize(const Shot& shot, std::size_t channel, std::size_t first,
                        std::span<std::int16_t> samples) const {
    const ChannelTruth& truth = channels_.at(channel);
    const auto own = [&](const std::vector<double>& values) {
        return channel < values.size() ? values[channel] : 0;
    };
    const Baseline baseline(truth.pedestal + own(shot.pedestalShifts), truth.noise, sampling_);
    while (!samples.empty()) {
        Random offset(shot.key, Purpose::NoiseOffsets, {channel, first / NoisePool::kStretch});
        auto noise = pool_.stretch(offset.bits()).subspan(first % NoisePool::kStretch);
        noise = noise.first(std::min(noise.size(), samples.size()));
        baseline.digitize(noise, samples.data());
        if (own(shot.pulserHeights) != 0) {
            addPulser(shot, own(shot.pulserHeights), baseline, sampling_.sampleNs, first, noise,
                      samples.first(noise.size()));
        } else if (channel < shot.pulses.size()) {
            const Flash flash{own(shot.flashHeights), injectionNs(), 1000 * settings_.flashUs};
            addFlash(flash, baseline, sampling_.sampleNs, first, noise, samples.first(noise.size()));
            addPulses(shot.pulses[channel], flash, baseline, sampling_.sampleNs, first, noise,
                      samples.first(noise.size()));
        }
        for (std::size_t i = 0; truth.stuckBits != 0 && i < noise.size(); ++i) {
            samples[i] = static_cast<std::int16_t>(samples[i] | truth.stuckBits);
        }
        first += noise.size();
        samples = samples.subspan(noise.size());
    }
}

}  // namespace beambench::emulator
