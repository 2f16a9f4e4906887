#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "bench/api/bench.hpp"
#include "bench/readout/processor.hpp"
#include "bench/settings/settings.hpp"
#include "bench/support/worker.hpp"
#include "engine/calo/pulses/cluster.hpp"

namespace beambench::bench {

/// The T-method histogram of the run so far. It is updated after each fill on a thread of its own, and fitted
/// again once a second. Front-panel triggers, and records that end before the fit starts, show no precession: for
/// them it keeps only the energies of all clusters.
class LiveSpectra final : public Monitor {
public:
    LiveSpectra(const Settings& settings, std::uint32_t samples, double sampleNs);

    void observe(const Event& event) override;
    /// Only one other thread may call this. With `final` it waits for a fit of all data. Null before the first
    /// result.
    [[nodiscard]] std::shared_ptr<const LiveWiggle> latest(bool final);

private:
    void countEnergy(double mev);
    [[nodiscard]] std::shared_ptr<const LiveWiggle> onlyEnergies();
    [[nodiscard]] std::shared_ptr<const LiveWiggle> renew(const LiveWiggle* withFitOf);

    precession::FitOptions options_;
    precession::Pileup pileup_;
    double injection_;
    double sampleNs_;
    bool hasPrecession_;
    bool hasInFillLaser_;
    std::vector<precession::Hit> hits_;
    std::mutex mutex_;
    precession::TSpectrum spectrum_;
    // These are for events without a precession. The bins get wider until they hold the highest energy.
    std::uint64_t clusters_ = 0;
    double mevInBin_ = 0x1p-10;
    std::array<double, 256> energies_{};
    std::atomic<bool> fresh_ = false;

    std::chrono::steady_clock::time_point nextFit_;
    std::shared_ptr<const LiveWiggle> shown_;
    std::future<std::shared_ptr<const LiveWiggle>> coming_;
    Worker<std::shared_ptr<const LiveWiggle>> renewer_;
};

}  // namespace beambench::bench
