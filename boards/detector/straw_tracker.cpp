#include "boards/detector/straw_tracker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "boards/detector/random.hpp"

namespace beambench::emulator {
namespace {

constexpr double kStrawPitchMm = 6;
constexpr double kStrawRadiusMm = 2.5;
constexpr double kLayerPitchMm = 20;
constexpr double kSteepestTrack = 0.05;
/// The beam is this much wider than the layers on either side, so that slanted tracks reach every straw too.
constexpr double kBeamMarginMm = 20;
constexpr double kDriftMmPerNs = 0.05;
constexpr double kDriftBlurNs = 2.5;
constexpr double kStartCounterBlurNs = 0.3;
constexpr double kShortestPulseNs = 15;
constexpr double kPulseTailNs = 10;
constexpr double kQuietStrawHz = 100;
constexpr double kNoisyStrawHz = 100'000;

double beamWidthMm(const StrawTracker::Shape& shape) {
    return (shape.strawsInLayer * kStrawPitchMm) + (2 * kBeamMarginMm);
}

/// Turns a number that is uniform from 0 to 1 into one whose density falls in a straight line, from 1.4 to 0.6.
double fallingAcross(double uniform) {
    return (1.4 - std::sqrt(1.96 - (1.6 * uniform))) / 0.8;
}

StationHits::Pulse pulseAt(double timeNs, Random& random) {
    return {timeNs, kShortestPulseNs + (kPulseTailNs * random.exponential())};
}

/// A signal that comes while the discriminator is still high only makes its pulse longer.
void joinOverlapping(std::vector<StationHits::Pulse>& pulses) {
    std::ranges::sort(pulses, {}, &StationHits::Pulse::timeNs);
    std::size_t kept = 0;
    for (const StationHits::Pulse pulse : pulses) {
        StationHits::Pulse* last = kept > 0 ? &pulses[kept - 1] : nullptr;
        if (last != nullptr && pulse.timeNs <= last->timeNs + last->widthNs) {
            last->widthNs = std::max(last->widthNs, pulse.timeNs + pulse.widthNs - last->timeNs);
        } else {
            pulses[kept++] = pulse;
        }
    }
    pulses.resize(kept);
}

}  // namespace

StrawTracker::StrawTracker(const Shape& shape, const StrawSettings& settings, const std::vector<Defect>& defects,
                           const BeamSettings& beam, double sampleNs, Seeds seeds)
    : shape_(shape), beam_(beam), sampleNs_(sampleNs), seed_(seeds.beam) {
    beam_.positronsPerFill = settings.hitsPerStraw * beamWidthMm(shape) / (2 * kStrawRadiusMm);
    for (std::uint64_t straw = 0; straw < std::uint64_t{shape.stations} * shape.layers * shape.strawsInLayer;
         ++straw) {
        Random random(seeds.detector, Purpose::Constants, {straw});
        straws_.push_back({settings.offsetNs * ((2 * random.uniform()) - 1), kQuietStrawHz});
    }
    for (const Defect& defect : defects) {
        if (defect.kind == Defect::Kind::Dead) {
            straws_.at(defect.channel).isDead = true;
        } else if (defect.kind == Defect::Kind::Noisy || defect.kind == Defect::Kind::Hot) {
            straws_.at(defect.channel).noiseHz = kNoisyStrawHz;
        } else {
            throw InputError(
                fmt::format("emulator.defects has '{}', but a straw can only be dead or noisy", defect.text()));
        }
    }
}

void StrawTracker::addParticles(unsigned station, std::uint64_t fill, StationHits& hits) const {
    const Straw* straws = &straws_.at(std::size_t{station} * hits.straws.size());
    Random random(seed_, Purpose::Fluctuations, {fill, station});
    std::vector<Positron> particles;
    drawFill(beam_, sampleNs_, Random(seed_, Purpose::Beam, {station, 0}).bits(), fill, shape_.recordNs,
             particles);
    for (const Positron& particle : particles) {
        hits.startsNs.push_back(particle.timeNs + (kStartCounterBlurNs * random.roughNormal()));
        const double middleMm = (fallingAcross(particle.x) * beamWidthMm(shape_)) - kBeamMarginMm;
        const double slope = kSteepestTrack * ((2 * particle.y) - 1);
        for (unsigned layer = 0; layer < shape_.layers; ++layer) {
            // Every other layer is shifted by half a straw, to cover the gaps.
            const double mm = middleMm + (slope * kLayerPitchMm * (layer - (shape_.layers / 2.0))) -
                              (layer % 2 * kStrawPitchMm / 2);
            const double column = std::floor(mm / kStrawPitchMm);
            const double radius = std::abs(mm - ((column + 0.5) * kStrawPitchMm));
            if (column >= 0 && column < shape_.strawsInLayer && radius < kStrawRadiusMm) {
                const std::size_t straw =
                    (std::size_t{layer} * shape_.strawsInLayer) + static_cast<std::size_t>(column);
                const double driftNs = (radius / kDriftMmPerNs) + (kDriftBlurNs * random.roughNormal());
                hits.straws[straw].push_back(pulseAt(particle.timeNs + driftNs + straws[straw].offsetNs, random));
            }
        }
    }
}

void StrawTracker::record(unsigned station, std::uint64_t fill, bool hasBeam, StationHits& hits) const {
    hits.startsNs.clear();
    hits.straws.resize(std::size_t{shape_.layers} * shape_.strawsInLayer);
    std::ranges::for_each(hits.straws, &std::vector<StationHits::Pulse>::clear);
    if (hasBeam) {
        addParticles(station, fill, hits);
    }
    Random random(seed_, Purpose::NoiseOffsets, {fill, station});
    for (std::size_t index = station * hits.straws.size();
         std::vector<StationHits::Pulse> & pulses : hits.straws) {
        const Straw& straw = straws_[index++];
        for (double ns = 0; (ns += 1e9 * random.exponential() / straw.noiseHz) < shape_.recordNs;) {
            pulses.push_back(pulseAt(ns, random));
        }
        std::erase_if(pulses, [&](const StationHits::Pulse& pulse) {
            return straw.isDead || pulse.timeNs < 0 || pulse.timeNs >= shape_.recordNs;
        });
        joinOverlapping(pulses);
    }
}

}  // namespace beambench::emulator
