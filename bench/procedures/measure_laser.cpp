// Every laser pulse is fitted. The light and the time of each shot are the same for all channels, so they are
// estimated from the other channels and taken out. The scatter that then remains in a channel's heights is its
// photon statistics, and variance / mean is the height of one photoelectron.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "bench/procedures/measures.hpp"
#include "bench/procedures/test_stand.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/moments.hpp"
#include "engine/calo/pulses/host_fit.hpp"
#include "engine/parallel.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

/// One channel's pulse in each shot; NaN where it has none.
struct Shots {
    std::vector<float> heights;
    std::vector<float> timesNs;
    Moments height;
    Moments noiseVariance;
    bool hasData = false;

    [[nodiscard]] bool responds() const { return height.count() > 1 && 10 * height.count() > 9 * heights.size(); }
};

class ShotFitter {
public:
    ShotFitter(const CrateUnderTest& tested, const Settings& settings, const db::RunConstants& constants)
        : sampleNs_(tested.detector().assumedSampleNs()),
          length_(settings.crate.laserSamples),
          waveforms_(settings.crate.laserWaveforms),
          plan_(configOf(tested, settings, constants)) {}

    /// Throws NotAvailable unless the event has the shape that add() relies on.
    void requireShape(const Samples& event) const {
        for (const std::span<const std::int16_t> samples : event) {
            if (!samples.empty() && samples.size() != std::size_t{length_} * waveforms_) {
                throw NotAvailable(
                    fmt::format("the digitizer's laser events have {} samples in a channel, and not "
                                "crate.laser_waveforms x crate.laser_samples",
                                samples.size()));
            }
        }
    }

    void add(std::uint32_t channel, std::span<const std::int16_t> samples, Shots& shots) const {
        const std::size_t first = shots.heights.size();
        shots.heights.resize(first + waveforms_, NAN);
        shots.timesNs.resize(first + waveforms_, NAN);
        if (samples.empty()) {
            return;
        }
        std::vector<calo::ChannelSummary> summaries(plan_.rules.channels);
        for (std::size_t i = 0; i < plan_.rules.pedestalSamples; ++i) {
            const std::int64_t sample = samples[(i / kEarlySamples * length_) + (i % kEarlySamples)];
            summaries[channel].sum += sample;
            summaries[channel].sumOfSquares += sample * sample;
        }
        std::vector<calo::Island> islands(waveforms_);
        for (std::uint32_t w = 0; w < waveforms_; ++w) {
            islands[w] = {
                .firstSample = w * length_, .length = length_, .channelCount = 1, .sampleOffset = w * length_};
        }
        calo::Result result{summaries, islands, {&channel, 1}, samples};
        std::vector<calo::Pulse> room;
        calo::fitPulses(plan_, result, room);
        for (const calo::Pulse& pulse : result.pulses) {
            const std::size_t shot = first + (pulse.peakSample / length_);
            if (!(pulse.height < shots.heights[shot])) {
                shots.heights[shot] = pulse.height;
                shots.timesNs[shot] =
                    static_cast<float>(((pulse.peakSample % length_) + double{pulse.offset}) * sampleNs_);
            }
        }
        for (const float height : std::span(shots.heights).subspan(first)) {
            if (!std::isnan(height)) {
                shots.height.add(height);
            }
        }
        // A fitted height has about the noise of a mean over the pulse's width.
        shots.noiseVariance.add(summaries[channel].variance(plan_.rules.pedestalSamples) /
                                (0.6 * plan_.pulses.channels[channel].shape.width));
        shots.hasData = true;
    }

private:
    /// The first samples of a waveform, which give the pedestal.
    static constexpr std::uint32_t kEarlySamples = 4;

    static calo::Config configOf(const CrateUnderTest& tested, Settings settings,
                                 const db::RunConstants& constants) {
        settings.pulses.fit = Switch::On;
        settings.calo.maskedChannels.clear();
        settings.experiment.maskedChannels.clear();
        settings.calo.engine.pedestalSamples = kEarlySamples * std::min(settings.crate.laserWaveforms, 256U);
        return withTemplates(
            engineConfigOf(settings, tested.map(), settings.crate.laserSamples * settings.crate.laserWaveforms),
            settings.pulses, constants);
    }

    double sampleNs_;
    std::uint32_t length_;
    std::uint32_t waveforms_;
    calo::Plan plan_;
};

/// Sums over the channels that saw a shot.
struct Common {
    double light = 0;
    double timeNs = 0;
    double channels = 0;
};

struct Scatter {
    Moments light;
    Moments delayNs;
};

/// Each channel that responds, against the mean of the `reference` channels in each shot.
std::map<std::size_t, Scatter> compare(std::span<const Shots> all, const std::set<std::size_t>& reference) {
    std::vector<Common> common(all.front().heights.size());
    for (const std::size_t c : reference) {
        for (std::size_t shot = 0; shot < common.size(); ++shot) {
            if (!std::isnan(all[c].heights[shot])) {
                common[shot].light += all[c].heights[shot] / all[c].height.mean();
                common[shot].timeNs += all[c].timesNs[shot];
                ++common[shot].channels;
            }
        }
    }
    std::map<std::size_t, Scatter> scatters;
    for (std::size_t c = 0; c < all.size(); ++c) {
        const double own = reference.contains(c) ? 1 : 0;
        for (std::size_t shot = 0; shot < common.size() && all[c].responds(); ++shot) {
            const Common& sums = common[shot];
            if (!std::isnan(all[c].heights[shot]) && sums.channels == static_cast<double>(reference.size())) {
                const double light = all[c].heights[shot] / all[c].height.mean();
                scatters[c].light.add(
                    sums.channels > own ? light * (sums.channels - own) / (sums.light - own * light) : light);
                scatters[c].delayNs.add(all[c].timesNs[shot] - (sums.timeNs / sums.channels));
            }
        }
    }
    return scatters;
}

/// One bad channel must not spoil the others, so those that scatter far more than most leave the reference.
std::map<std::size_t, Scatter> compareWithGood(std::span<const Shots> all, std::set<std::size_t>& reference) {
    for (std::size_t c = 0; c < all.size(); ++c) {
        if (all[c].responds()) {
            reference.insert(c);
        }
    }
    for (;;) {
        std::map<std::size_t, Scatter> scatters = compare(all, reference);
        std::size_t dropped = 0;
        for (const auto what : {&Scatter::delayNs, &Scatter::light}) {
            const auto widthOf = [&](std::size_t c) {
                return (scatters[c].*what).count() > 1 ? (scatters[c].*what).width() : 0;
            };
            std::vector<double> widths;
            std::ranges::transform(reference, std::back_inserter(widths), widthOf);
            const double usual = signal::median(widths);
            dropped += std::erase_if(reference, [&](std::size_t c) { return widthOf(c) > 2 * usual; });
        }
        if (dropped == 0) {
            return scatters;
        }
    }
}

/// Delays are only known relative to each other. Their origin is taken from the stored delays of the channels that
/// are not measured now, so that a few channels can be measured again.
double originOfDelays(std::map<std::size_t, Scatter>& scatters, const std::set<std::size_t>& reference,
                      const db::RunConstants& constants, const Channels& measured) {
    Moments ofAll;
    Moments ofOthers;
    for (const std::size_t c : reference) {
        const double inForce = constants.channels[c].delayNs;
        ofAll.add(scatters[c].delayNs.mean() - inForce);
        if (inForce != 0 && std::ranges::count(measured, c) == 0) {
            ofOthers.add(scatters[c].delayNs.mean() - inForce);
        }
    }
    return ofOthers.count() > 0 ? ofOthers.mean() : ofAll.mean();
}

}  // namespace

Observations measureLaser(CrateUnderTest& tested, const Settings& settings, const Channels& channels) {
    const db::RunConstants constants = constantsFor(settings, tested.detector(), &tested.stand().database());
    const ShotFitter fitter(tested, settings, constants);
    std::vector<Shots> all(tested.map().size());
    tested.acquire(
        settings, settings.procedure.triggers, Acquisition::Trigger::Laser, [&](const Samples& samples) {
            fitter.requireShape(samples);
            inParallel(all.size(),
                       [&](std::size_t c) { fitter.add(static_cast<std::uint32_t>(c), samples[c], all[c]); });
        });

    const db::Conditions conditions = tested.stand().readInstruments().conditions;
    std::set<std::size_t> reference;
    std::map<std::size_t, Scatter> scatters = compareWithGood(all, reference);
    const double originNs = originOfDelays(scatters, reference, constants, channels);
    Moments variances;
    for (const std::size_t c : reference) {
        variances.add(std::pow(scatters[c].light.width(), 2));
    }
    // The shot's light is estimated from the other channels, so it includes their photon statistics.
    const double ofOthers = variances.count() > 1 ? variances.mean() / static_cast<double>(variances.count()) : 0;

    Observations found;
    for (const std::uint32_t c : channels) {
        const Shots& own = all[c];
        if (!own.hasData) {
            continue;
        }
        const Scatter& scatter = scatters[c];
        const double height = own.height.mean();
        const double peGain =
            (height * (std::pow(scatter.light.width(), 2) - ofOthers)) - (own.noiseVariance.mean() / height);
        const double gain = peGain * settings.calib.pePerMev;
        const double share = std::sqrt(2 / static_cast<double>(scatter.light.count()));
        found[c] = {{{"height", own.responds() ? height : 0},
                     {"bias", conditions.biasVolts.value_or(NAN)},
                     {"celsius", conditions.celsius.value_or(NAN)},
                     {"pe_gain", peGain},
                     {"pe_gain_error", share * peGain},
                     {"gain", gain},
                     {"gain_error", share * gain},
                     {"relative_gain", gain / settings.calib.nominalGain},
                     {"delay", scatter.delayNs.mean() - originNs},
                     {"delay_error", scatter.delayNs.meanError()},
                     {"jitter", scatter.delayNs.width()}}};
    }
    return found;
}

}  // namespace beambench::bench
