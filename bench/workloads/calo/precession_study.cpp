#include "bench/workloads/calo/precession_study.hpp"

#include <array>
#include <variant>

#include "bench/emulation/emulation.hpp"
#include "bench/emulation/hits.hpp"
#include "bench/settings/derived.hpp"
#include "boards/detector/pulse_shape.hpp"
#include "boards/detector/random.hpp"
#include "db/io/progress.hpp"
#include "engine/calo/pulses/sag_meter.hpp"
#include "engine/parallel.hpp"
#include "engine/precession/q_method.hpp"

namespace beambench::bench {
namespace {

using precession::Hit;
using precession::Pileup;

/// The Q-sum that the engine would make of hits, in the fit's bins.
class QSums {
public:
    explicit QSums(const Settings& settings)
        : binNs_(settings.tMethod.binNs),
          sums_(static_cast<std::size_t>(std::max(endNsOf(settings.crate, settings.beam) / binNs_, 0.0))) {
        const emulator::DetectorSettings& detector = settings.emulator.detector;
        const double sampleNs = emulatedDetector(settings.crate).assumedSampleNs();
        const double samples = binNs_ / sampleNs;
        const double allNoise =
            detector.noise * std::sqrt(static_cast<double>(channelMapOf(settings.crate).size()));
        noise_ = allNoise * std::sqrt(samples);
        pedestalError_ = allNoise * samples / std::sqrt(settings.calo.engine.pedestalSamples);
        for (int i = 0; emulator::kPulseStartNs + (i * sampleNs) < emulator::kPulseEndNs; ++i) {
            countsPerMev_ += detector.gain * emulator::pulseShape(emulator::kPulseStartNs + (i * sampleNs));
        }
    }

    [[nodiscard]] precession::QLayout layout() const { return {.binUs = binNs_ / 1000, .bins = sums_.size()}; }

    std::span<const std::int64_t> of(std::span<const Hit> hits, emulator::Random random) {
        const double offset = pedestalError_ * random.normal();
        std::ranges::generate(sums_,
                              [&] { return static_cast<std::int64_t>(offset + (noise_ * random.roughNormal())); });
        for (const Hit& hit : hits) {
            if (const auto bin = static_cast<std::size_t>(hit.ns / binNs_); bin < sums_.size()) {
                sums_[bin] += static_cast<std::int64_t>(countsPerMev_ * hit.mev);
            }
        }
        return sums_;
    }

private:
    double binNs_;
    std::vector<std::int64_t> sums_;
    double noise_ = 0;
    double pedestalError_ = 0;
    double countsPerMev_ = 0;
};

/// The sag that the laser's shots within these fills show, from their pulses' true heights. It has no depths if
/// they show none, or if the settings ask for no correction.
calo::Sag sagFromLaser(Settings settings, std::uint64_t seed, std::uint64_t fills) {
    if (settings.beam.inFillLaserEvery == 0 || settings.calib.sag == Switch::Off) {
        return {};
    }
    settings.seed = static_cast<std::int64_t>(seed);
    settings.beam.positronsPerFill = 0;
    const emulator::CrateDetector detector = makeDetector(settings);
    const auto channels = static_cast<std::uint32_t>(detector.places().size());
    calo::SagMeter meter(channels, settings.beam.injectionSample);
    emulator::Shot shot;
    for (std::uint64_t fill = 0; fill < fills; fill += settings.beam.inFillLaserEvery) {
        detector.shoot(emulator::ShotKind::Fill, fill, {settings.crate.samples}, shot);
        for (std::uint32_t c = 0; c < channels; ++c) {
            for (const emulator::Pulse& pulse : shot.pulses[c]) {
                // There are no particles to look out for, so each pulse can stand for a shot.
                meter.add(std::array{calo::Pulse{
                    .channel = c,
                    .peakSample = static_cast<std::uint32_t>(std::max(pulse.timeNs / shot.sampleNs, 0.0)),
                    .height = static_cast<float>(std::abs(pulse.height))}});
            }
        }
    }
    return meter.measure().sag.value_or(calo::Sag());
}

using Outcome = std::variant<precession::Fit, std::string>;

template <class Bins>
Outcome attemptFit(const precession::FitOptions& options, Bins bins) {
    try {
        precession::Fit fit = precession::fitHistogram(bins(), options);
        fit.residuals = std::vector<precession::Residual>();
        return fit;
    } catch (const precession::FitError& error) {
        return error.what();
    }
}

void add(const Outcome& outcome, const emulator::BeamSettings& beam, Pulls& pulls) {
    const auto* fit = std::get_if<precession::Fit>(&outcome);
    if (fit == nullptr) {
        ++pulls.failed;
        pulls.failure = std::get<std::string>(outcome);
        return;
    }
    pulls.r.add((fit->rPpm.value - beam.rPpm) / fit->rPpm.error);
    pulls.lifetime.add((fit->lifetimeUs.value - beam.lifetimeUs) / fit->lifetimeUs.error);
    pulls.rErrorPpm.add(fit->rPpm.error);
    pulls.asymmetry.add(fit->asymmetry.value);
    pulls.reducedChi2.add(fit->chi2 / static_cast<double>(fit->ndf));
    pulls.pValue.add(fit->pValue);
    pulls.withCbo += fit->cbo ? 1U : 0U;
}

}  // namespace

PrecessionStudy studyPrecession(const Settings& settings, std::uint64_t fills, std::uint64_t seeds) {
    struct Trial {
        std::uint64_t positrons = 0;
        Outcome t;
        Outcome withPileup;
        Outcome q;
        double sagDepth = 0;
    };
    std::vector<Trial> trials(seeds);
    db::Progress progress("drawing and fitting hits");
    inParallel(seeds, [&](std::size_t index) {
        const std::uint64_t seed = static_cast<std::uint64_t>(settings.seed) + index;
        HitSource source(settings, seed);
        QSums qSums(settings);
        precession::TSpectrum t = emptyTSpectrum(settings);
        precession::QSpectrum q(qSums.layout(), qSums.layout().binUs);
        const calo::Sag sag = sagFromLaser(settings, seed, fills);
        const calo::Sag mean{0, sag.recovery * wire::wfd5::kSampleNs, {sag.meanDepth()}};
        std::vector<Hit> hits;
        for (std::uint64_t fill = 0; fill < fills; ++fill) {
            hits.clear();
            for (const Hit& hit : source.draw(fill)) {
                hits.push_back({hit.ns, sag.depths.empty() ? hit.mev : hit.mev / mean.gain(0, hit.ns)});
            }
            t.add(hits);
            q.add(qSums.of(hits, {seed, emulator::Purpose::NoiseOffsets, {fill}}));
            progress.countOne(seeds * fills);
        }
        trials[index] = {t.hits(), attemptFit(settings.fit, [&] { return t.bins(Pileup::Subtract); }),
                         attemptFit(settings.fit, [&] { return t.bins(Pileup::Keep); }),
                         attemptFit(settings.fit, [&] { return q.bins(settings.fit); }), sag.meanDepth()};
    });
    PrecessionStudy study;
    for (const Trial& trial : trials) {
        study.positrons += trial.positrons;
        add(trial.t, settings.beam, study.tMethod);
        add(trial.withPileup, settings.beam, study.tMethodWithPileup);
        add(trial.q, settings.beam, study.qMethod);
        if (trial.sagDepth != 0) {
            study.sagPercent.add(100 * trial.sagDepth);
        }
    }
    return study;
}

}  // namespace beambench::bench
