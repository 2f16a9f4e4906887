#include "bench/emulation/hits.hpp"

#include "bench/emulation/emulation.hpp"
#include "boards/detector/random.hpp"
#include "db/io/progress.hpp"
#include "engine/parallel.hpp"

namespace beambench::bench {

double endNsOf(const Settings::Crate& crate, const emulator::BeamSettings& beam) {
    return (static_cast<double>(crate.samples) - beam.injectionSample) * wire::wfd5::kSampleNs;
}

precession::TSpectrum emptyTSpectrum(const Settings& settings) {
    return {settings.tMethod, endNsOf(settings.crate, settings.beam), settings.fit.startUs};
}

HitSource::HitSource(const Settings& settings, std::uint64_t seed) : settings_(settings), seed_(seed) {
    if (settings.emulator.detector.sagPercent != 0) {
        const emulator::CrateDetector detector = makeDetector(settings);
        calo::Sag all;
        for (std::size_t c = 0; c < detector.places().size(); ++c) {
            all.depths.push_back(detector.truth(c).sag);
        }
        sag_ = {static_cast<double>(settings.beam.injectionSample),
                1000 * settings.emulator.detector.sagUs / wire::wfd5::kSampleNs,
                {all.meanDepth()}};
    }
}

std::span<const precession::Hit> HitSource::draw(std::uint64_t fill) {
    using wire::wfd5::kSampleNs;
    emulator::drawFill(settings_.beam, kSampleNs, seed_, fill, settings_.crate.samples * kSampleNs, positrons_);
    emulator::Random random(seed_, emulator::Purpose::Light, {fill});
    hits_.clear();
    for (const emulator::Positron& positron : positrons_) {
        const double spread =
            settings_.emulator.detector.resolutionAt1Gev() * std::sqrt(1000 * positron.energyMev);
        hits_.push_back({positron.timeNs - (settings_.beam.injectionSample * kSampleNs),
                         std::max(positron.energyMev + (spread * random.roughNormal()), 0.0) *
                             sag_.gain(0, positron.timeNs / kSampleNs)});
    }
    return hits_;
}

precession::TSpectrum simulateHits(const Settings& settings, std::uint64_t fills) {
    constexpr std::size_t kShares = 16;
    std::vector shares(kShares, emptyTSpectrum(settings));
    db::Progress progress("drawing hits");
    inParallel(kShares, [&](std::size_t share) {
        HitSource source(settings, static_cast<std::uint64_t>(settings.seed));
        for (std::uint64_t fill = share; fill < fills; fill += kShares) {
            shares[share].add(source.draw(fill));
            progress.countOne(fills);
        }
    });
    precession::TSpectrum all = emptyTSpectrum(settings);
    for (const precession::TSpectrum& share : shares) {
        all.add(share);
    }
    return all;
}

}  // namespace beambench::bench
