#include "engine/calo/pulses/cluster.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::calo {
namespace {

constexpr std::size_t kNone = SIZE_MAX;

/// A shower leaves no more than this share of its highest crystal's energy two crystals away.
constexpr double kFarShare = 0.15;
/// A crystal's weight in the position is this + log(its share of the energy), and at least 0. Plain energies would
/// pull every position to the centre of a crystal.
constexpr double kLogWeightOffset = 4.5;

}  // namespace

Clusterer::Clusterer(std::vector<Crystal> crystals, double window)
    : crystals_(std::move(crystals)), window_(window) {}

void Clusterer::expectLaser() {
    constexpr std::size_t kFewestCrystals = 8;
    if (crystals_.size() < kFewestCrystals) {
        throw InputError(
            "with fewer than 8 channels, laser shots cannot be told from particles: set beam.in_fill_laser_every "
            "to 0");
    }
    expectsLaser_ = true;
}

// A shot reaches two thirds of the crystals with a fifth of the height of its high pulses, which no shower does.
std::size_t Clusterer::lengthOfShot(std::span<const Hit> hits) const {
    // This allows for differences between the cables that are not calibrated.
    constexpr double kShotSamples = 6;
    // Fainter pulses in all crystals at once are more likely pick-up or the end of a flash.
    constexpr double kFaintestMev = 50;
    constexpr std::size_t kCrystalsInShower = 9;
    const std::size_t enough = ((2 * crystals_.size()) + 2) / 3;
    if (hits.size() < enough || hits[enough - 1].time - hits[0].time > kShotSamples / 2) {
        return 0;
    }
    std::vector<double> mev;
    std::transform(hits.begin(), std::ranges::upper_bound(hits, hits[0].time + kShotSamples, {}, &Hit::time),
                   std::back_inserter(mev), [](const Hit& hit) { return hit.mev; });
    std::ranges::sort(mev, std::greater());
    // The very highest may be a positron's that came with the shot. A large calorimeter can do without them.
    const double high = mev[(std::max(enough, kCrystalsInShower) - kCrystalsInShower) / 2];
    return mev[enough - 1] > std::max(high / 5, kFaintestMev) ? mev.size() : 0;
}

void Clusterer::takeOutLaser() {
    laserShots_.clear();
    std::size_t kept = 0;
    for (std::size_t next = 0; next < hits_.size();) {
        const auto rest = std::span(hits_).subspan(next);
        if (const std::size_t length = lengthOfShot(rest); length == 0) {
            hits_[kept++] = hits_[next++];
        } else {
            std::ranges::transform(rest.first(length), std::back_inserter(laserShots_.emplace_back()),
                                   [](const Hit& hit) { return *hit.pulse; });
            next += length;
        }
    }
    hits_.resize(kept);
}

std::size_t Clusterer::seedFor(std::size_t hit) const {
    const Hit& own = hits_[hit];
    std::size_t nearest = hit;
    double least = HUGE_VAL;
    std::size_t i = hit;
    while (i > 0 && own.time - hits_[i - 1].time <= window_) {
        --i;
    }
    for (; i < hits_.size() && hits_[i].time - own.time <= window_; ++i) {
        const Hit& other = hits_[i];
        const int dx = std::abs(other.crystal->x - own.crystal->x);
        const int dy = std::abs(other.crystal->y - own.crystal->y);
        const int reach = own.mev < kFarShare * other.mev ? 2 : 1;
        const double distance = std::hypot(dx, dy, 3 * (other.time - own.time) / window_);
        if (other.seed == i && std::max(dx, dy) <= reach && distance < least) {
            least = distance;
            nearest = i;
        }
    }
    return nearest;
}

std::span<const Positron> Clusterer::cluster(std::span<const Pulse> pulses) {
    hits_.clear();
    for (const Pulse& pulse : pulses) {
        const Crystal& crystal = crystals_.at(pulse.channel);
        hits_.push_back({pulse.time() - crystal.delay,
                         pulse.height / (crystal.gain * sag_.gain(pulse.channel, pulse.time())), &crystal, &pulse,
                         kNone});
    }
    std::ranges::sort(hits_, {}, &Hit::time);
    if (expectsLaser_) {
        takeOutLaser();
    }
    ranking_.resize(hits_.size());
    std::iota(ranking_.begin(), ranking_.end(), std::size_t{0});
    std::ranges::sort(ranking_, std::greater(), [&](std::size_t i) { return hits_[i].mev; });

    sums_.assign(hits_.size(), {});
    for (const std::size_t i : ranking_) {
        Hit& hit = hits_[i];
        hit.seed = seedFor(i);
        Sums& sums = sums_[hit.seed];
        sums.mev += hit.mev;
        sums.time += hit.mev * (hit.time - hits_[hit.seed].time);
        sums.flags |= hit.pulse->flags;
        ++sums.pulses;
    }
    for (const Hit& hit : hits_) {
        Sums& sums = sums_[hit.seed];
        const double weight = std::max(kLogWeightOffset + std::log(hit.mev / sums.mev), 1e-9);
        sums.weight += weight;
        sums.x += weight * hit.crystal->x;
        sums.y += weight * hit.crystal->y;
    }

    positrons_.clear();
    for (std::size_t i = 0; i < hits_.size(); ++i) {
        if (const Sums& sums = sums_[i]; hits_[i].seed == i) {
            positrons_.push_back({hits_[i].time + (sums.time / sums.mev), static_cast<float>(sums.mev),
                                  static_cast<float>(sums.x / sums.weight),
                                  static_cast<float>(sums.y / sums.weight), sums.pulses, sums.flags});
        }
    }
    std::ranges::sort(positrons_, {}, &Positron::time);
    return positrons_;
}

}  // namespace beambench::calo
