#pragma once

#include "bench/analysis/stored_run.hpp"
#include "bench/scans/scan_measure.hpp"

namespace beambench::bench {

/// The events of a test beam's run, each of which has one particle. Of several crates, the first is read.
class BeamEvents {
public:
    explicit BeamEvents(const PointRun& point);

    [[nodiscard]] const StoredRun& run() const { return run_; }
    /// The constants that the pulses were fitted with.
    [[nodiscard]] const db::RunConstants& constants() const {
        const db::RunHeader& header = reconstructor_.header;
        return header.crates.empty() ? header.constants : header.crates.front().constants;
    }

    /// Visits each undamaged event that has a cluster, with the one that has the most energy. Throws
    /// fitting::FitError if no pulses were fitted in the run.
    void forEach(const std::function<void(const calo::Positron&, std::span<const calo::Pulse>)>& visit) const;

private:
    StoredRun run_;
    Reconstructor reconstructor_;
};

/// Calls `measure` on the point's run. If a fit fails, the point gets NaN for each of `quantities`, and the cause.
void measureBeam(const PointRun& run, db::ScanPoint& point, std::span<const StepQuantity> quantities,
                 void (*measure)(const BeamEvents&, db::Observation&));

}  // namespace beambench::bench
