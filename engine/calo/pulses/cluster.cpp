#include "engine/calo/pulses/cluster.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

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
        hits_.push_back({pulse.time() - crystal.delay, pulse.height / crystal.gain, &crystal, pulse.flags, kNone});
    }
    std::ranges::sort(hits_, {}, &Hit::time);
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
        sums.flags |= hit.flags;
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
