#pragma once

#include <atomic>
#include <future>
#include <mutex>

#include "bench/bench.hpp"
#include "bench/settings/settings.hpp"
#include "engine/calo/pulses/cluster.hpp"

namespace beambench::bench {

/// The T-method of the run so far. Its bins follow each fill, on a thread of their own; its fit is renewed once a
/// second.
class LiveSpectra {
public:
    LiveSpectra(const Settings& settings, std::uint32_t samples, double sampleNs);

    /// On the engine's thread.
    void add(std::span<const calo::Positron> positrons);
    /// On one other. With `final` it waits for a fit of all that was added. Null before the first.
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latest(bool final);

private:
    [[nodiscard]] std::shared_ptr<const LiveWiggle> renew(const LiveWiggle* withFitOf);

    precession::FitOptions options_;
    precession::Pileup pileup_;
    double injection_;
    double sampleNs_;
    std::vector<precession::Hit> hits_;
    std::mutex mutex_;
    precession::TSpectrum spectrum_;
    std::atomic<bool> fresh_ = false;

    std::chrono::steady_clock::time_point nextFit_;
    std::shared_ptr<const LiveWiggle> shown_;
    std::future<std::shared_ptr<const LiveWiggle>> coming_;
};

}  // namespace beambench::bench
