#pragma once

#include "bench/readout/processor.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::bench {

/// Measures each channel's pedestal and noise over a whole run, for the database.
class PedestalMonitor final : public Monitor {
public:
    /// The source's description must outlive it.
    PedestalMonitor(const SourceInfo& source, std::uint32_t pedestalSamples)
        : source_(source), pedestalSamples_(pedestalSamples), baselines_(source.map.size()) {}

    void observe(const Event& event) override;
    /// Call it only after the run has ended.
    [[nodiscard]] std::vector<db::PedestalMeasurement> measurements() const;

private:
    struct Baseline {
        std::uint64_t fills = 0;
        double pedestals = 0;
        double variances = 0;
        std::optional<std::uint32_t> boardSerial;
    };

    const SourceInfo& source_;
    std::uint32_t pedestalSamples_;
    std::vector<Baseline> baselines_;
};

}  // namespace beambench::bench
