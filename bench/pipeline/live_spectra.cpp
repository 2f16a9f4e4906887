#include "bench/pipeline/live_spectra.hpp"

#include <cmath>
#include <utility>

namespace beambench::bench {

LiveSpectra::LiveSpectra(const Settings& settings, std::uint32_t samples, double sampleNs)
    : options_{settings.fit.startUs, settings.fit.endUs, precession::Model::FiveParameters},
      pileup_(settings.tMethod.pileup),
      injection_(settings.beam.injectionSample),
      sampleNs_(sampleNs),
      hasPrecession_(settings.trigger.source != utca::TriggerSource::FrontPanel &&
                     (samples - injection_) * sampleNs > std::max(1000 * settings.fit.startUs, 0.0)),
      hasInFillLaser_(settings.beam.inFillLaserEvery != 0),
      // Slow digitizers' records could need more bins than a histogram may have.
      spectrum_(settings.tMethod, std::clamp((samples - injection_) * sampleNs, 0.0, 1e5 * settings.tMethod.binNs),
                settings.fit.startUs) {}

void LiveSpectra::countEnergy(double mev) {
    ++clusters_;
    if (!std::isfinite(mev) || mev < 0) {
        return;
    }
    for (; mev >= mevInBin_ * static_cast<double>(energies_.size()); mevInBin_ *= 2) {
        const auto narrow = std::exchange(energies_, {});
        for (std::size_t bin = 0; bin < narrow.size(); ++bin) {
            energies_.at(bin / 2) += narrow.at(bin);
        }
    }
    ++energies_.at(static_cast<std::size_t>(mev / mevInBin_));
}

std::shared_ptr<const LiveWiggle> LiveSpectra::onlyEnergies() {
    const std::scoped_lock lock(mutex_);
    LiveWiggle wiggle{.positrons = clusters_,
                      .whyNoFit = "these events are not muon fills, and have no precession"};
    for (const double count : energies_) {
        wiggle.energies.push_back({(static_cast<double>(wiggle.energies.size()) + 0.5) * mevInBin_, count, count});
    }
    return std::make_shared<const LiveWiggle>(std::move(wiggle));
}

void LiveSpectra::observe(const Event& event) {
    const auto positrons = event.banks.positrons.value_or(std::span<const calo::Positron>());
    if (!hasPrecession_) {
        const std::scoped_lock lock(mutex_);
        for (const calo::Positron& cluster : positrons) {
            countEnergy(cluster.mev);
        }
        fresh_ = true;
        return;
    }
    hits_.clear();
    for (const calo::Positron& positron : positrons) {
        hits_.push_back({(positron.time - injection_) * sampleNs_, positron.mev});
    }
    const std::scoped_lock lock(mutex_);
    spectrum_.add(hits_);
    fresh_ = true;
}

std::shared_ptr<const LiveWiggle> LiveSpectra::renew(const LiveWiggle* withFitOf) {
    const precession::TSpectrum copy = [&] {
        const std::scoped_lock lock(mutex_);
        return spectrum_;
    }();
    LiveWiggle wiggle{copy.hits(), copy.bins(pileup_), copy.energies()};
    wiggle.lacksSagCorrection = hasInFillLaser_;
    try {
        wiggle.fit = withFitOf != nullptr ? withFitOf->fit : precession::fitHistogram(wiggle.bins, options_);
        wiggle.whyNoFit = withFitOf != nullptr ? withFitOf->whyNoFit : "";
    } catch (const std::runtime_error& error) {
        wiggle.whyNoFit = error.what();
    }
    return std::make_shared<const LiveWiggle>(std::move(wiggle));
}

std::shared_ptr<const LiveWiggle> LiveSpectra::latest(bool final) {
    using namespace std::chrono_literals;
    if (!hasPrecession_) {
        shown_ = fresh_.exchange(false) ? onlyEnergies() : shown_;
        return shown_;
    }
    if (coming_.valid() && (final || coming_.wait_for(0s) == std::future_status::ready)) {
        shown_ = coming_.get();
    }
    if (final) {
        shown_ = renew(nullptr);
    } else if (!coming_.valid() && fresh_.exchange(false)) {
        const auto now = std::chrono::steady_clock::now();
        const auto earlier = now < nextFit_ ? shown_ : nullptr;
        nextFit_ = earlier ? nextFit_ : now + 1s;
        coming_ = renewer_.start([this, earlier] { return renew(earlier.get()); });
    }
    return shown_;
}

}  // namespace beambench::bench
