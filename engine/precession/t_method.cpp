// Let H be the energy spectrum of the merged hits in one dead time, n its total, and a power of H a convolution.
// For hits that come independently, the spectrum before the merging is, up to terms in n^4,
//
//     H  +  (2 n H - H^2)  +  (3.5 n^2 H - 4 n H^2 + 1.5 H^3).
//
// Pairs and triples of hits in each other's shadow, a window shortly after each, sample those products at the true
// rate of that moment, whatever modulates it.

#include "engine/precession/t_method.hpp"

#include <algorithm>
#include <cmath>

namespace beambench::precession {
namespace {

// These are in units of the dead time. After the gap, a hit no longer affects the next. A longer shadow holds more
// pairs.
constexpr double kShadowGap = 3;
constexpr double kShadowLength = 4;

}  // namespace

TSpectrum::TSpectrum(const TOptions& options, double endNs, double energiesFromUs)
    : options_(options),
      energiesFromNs_(1000 * energiesFromUs),
      times_(static_cast<std::size_t>(std::clamp(endNs / options.binNs, 0.0, double{kMaxTimeBins}))),
      energies_(kEnergyBins) {}

void TSpectrum::merge(std::span<const Hit> hits) {
    merged_.clear();
    double opened = -HUGE_VAL;
    for (const Hit& hit : hits) {
        if (hit.ns - opened >= options_.deadTimeNs) {
            opened = hit.ns;
            merged_.push_back(hit);
        } else if (Hit& group = merged_.back(); group.mev + hit.mev > 0) {
            group.mev += hit.mev;
            group.ns += (hit.ns - group.ns) * hit.mev / group.mev;
        }
    }
}

TSpectrum::Tally* TSpectrum::timeBin(double ns) {
    const double bin = ns / options_.binNs;
    return bin >= 0 && bin < static_cast<double>(times_.size()) ? &times_[static_cast<std::size_t>(bin)] : nullptr;
}

void TSpectrum::count(double ns, double mev, double weight, double Tally::* what) {
    if (Tally* bin = timeBin(ns); bin != nullptr) {
        bin->*what += mev > options_.energyCutMev ? weight : 0;
        if (ns >= energiesFromNs_ && mev >= 0 && mev < kMevPerBin * kEnergyBins) {
            energies_[static_cast<std::size_t>(mev / kMevPerBin)].*what += weight;
        }
    }
}

template <class Visit>
void TSpectrum::forShadowOf(std::size_t hit, Visit visit) const {
    const double begin = merged_[hit].ns + (kShadowGap * options_.deadTimeNs);
    const double end = begin + (kShadowLength * options_.deadTimeNs);
    for (std::size_t i = hit + 1; i < merged_.size() && merged_[i].ns < end; ++i) {
        if (merged_[i].ns >= begin) {
            visit(i);
        }
    }
}

void TSpectrum::correctPair(const Hit& a, const Hit& b) {
    constexpr double kWeight = 1 / kShadowLength;
    const double ns = (a.ns + b.ns) / 2;
    count(ns, a.mev, kWeight, &Tally::correction);
    count(ns, b.mev, kWeight, &Tally::correction);
    count(ns, a.mev + b.mev, -kWeight, &Tally::correction);
    const auto above = [&](double mev) { return mev > options_.energyCutMev ? 1 : 0; };
    if (Tally* bin = timeBin(ns); bin != nullptr) {
        bin->moved += kWeight * std::abs(above(a.mev) + above(b.mev) - above(a.mev + b.mev));
    }
}

void TSpectrum::correctTriple(const Hit& a, const Hit& b, const Hit& c) {
    constexpr double kWeight = 1 / (kShadowLength * kShadowLength);
    const double ns = (a.ns + b.ns + c.ns) / 3;
    const double all = a.mev + b.mev + c.mev;
    for (const double one : {a.mev, b.mev, c.mev}) {
        count(ns, one, kWeight * 3.5 / 3, &Tally::correction);
        count(ns, all - one, -kWeight * 4 / 3, &Tally::correction);
    }
    count(ns, all, kWeight * 1.5, &Tally::correction);
}

void TSpectrum::add(std::span<const Hit> hits) {
    hits_ += hits.size();
    merge(hits);
    for (std::size_t a = 0; a < merged_.size(); ++a) {
        count(merged_[a].ns, merged_[a].mev, 1, &Tally::seen);
        forShadowOf(a, [&](std::size_t b) {
            correctPair(merged_[a], merged_[b]);
            forShadowOf(b, [&](std::size_t c) { correctTriple(merged_[a], merged_[b], merged_[c]); });
        });
    }
}

void TSpectrum::add(const TSpectrum& other) {
    const auto sum = [](const Tally& a, const Tally& b) {
        return Tally{a.seen + b.seen, a.correction + b.correction, a.moved + b.moved};
    };
    hits_ += other.hits_;
    std::ranges::transform(times_, other.times_, times_.begin(), sum);
    std::ranges::transform(energies_, other.energies_, energies_.begin(), sum);
}

// The correction adds (1 + 1 / kShadowLength) x moved to a bin's variance. As a weight, the bin's own figure would
// bias the fit, so it is taken from a few periods around it.
std::vector<Bin> TSpectrum::bins(Pileup pileup) const {
    constexpr double kReachNs = 9000;
    const auto reach = static_cast<std::size_t>(kReachNs / options_.binNs);
    std::vector<Tally> before(1);
    for (const Tally& bin : times_) {
        before.push_back({.seen = before.back().seen + bin.seen, .moved = before.back().moved + bin.moved});
    }
    std::vector<Bin> bins;
    for (std::size_t i = 0; i < times_.size(); ++i) {
        Bin& bin = bins.emplace_back(Bin{(static_cast<double>(i) + 0.5) * options_.binNs / 1000, times_[i].seen});
        if (pileup == Pileup::Subtract) {
            const Tally& first = before[i - std::min(i, reach)];
            const Tally& last = before[std::min(i + reach + 1, times_.size())];
            bin.counts += times_[i].correction;
            bin.dispersion +=
                (1 + 1 / kShadowLength) * (last.moved - first.moved) / std::max(last.seen - first.seen, 1.0);
        }
    }
    return bins;
}

std::vector<EnergyBin> TSpectrum::energies() const {
    std::vector<EnergyBin> bins;
    bins.reserve(energies_.size());
    for (const Tally& bin : energies_) {
        bins.push_back(
            {(static_cast<double>(bins.size()) + 0.5) * kMevPerBin, bin.seen, bin.seen + bin.correction});
    }
    return bins;
}

}  // namespace beambench::precession
