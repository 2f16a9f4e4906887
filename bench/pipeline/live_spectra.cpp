#include "bench/pipeline/live_spectra.hpp"

namespace beambench::bench {

LiveSpectra::LiveSpectra(const Settings& settings, std::uint32_t samples, double sampleNs)
    : options_{settings.fit.startUs, settings.fit.endUs, precession::Model::FiveParameters},
      pileup_(settings.tMethod.pileup),
      injection_(settings.beam.injectionSample),
      sampleNs_(sampleNs),
      // Slow digitizers' records could need more bins than a histogram may have.
      spectrum_(settings.tMethod, std::clamp((samples - injection_) * sampleNs, 0.0, 1e5 * settings.tMethod.binNs),
                settings.fit.startUs) {}

void LiveSpectra::add(std::span<const calo::Positron> positrons) {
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
    if (coming_.valid() && (final || coming_.wait_for(0s) == std::future_status::ready)) {
        shown_ = coming_.get();
    }
    if (final) {
        shown_ = renew(nullptr);
    } else if (!coming_.valid() && fresh_.exchange(false)) {
        const auto now = std::chrono::steady_clock::now();
        const auto earlier = now < nextFit_ ? shown_ : nullptr;
        nextFit_ = earlier ? nextFit_ : now + 1s;
        coming_ = std::async(std::launch::async, [this, earlier] { return renew(earlier.get()); });
    }
    return shown_;
}

}  // namespace beambench::bench
