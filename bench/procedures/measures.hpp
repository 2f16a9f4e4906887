#pragma once

// What a step can measure. Sweeps, fits and limits are the same for all.

#include <span>
#include <string_view>

#include "bench/procedures/crate_under_test.hpp"
#include "bench/scans/scan_measure.hpp"

namespace beambench::bench {

using db::Observation;

/// Observations by channel. A channel that is missing gave no data.
using Observations = std::map<std::uint32_t, Observation>;

struct Measure {
    std::string_view name;
    Observations (*take)(CrateUnderTest&, const Settings&, const Channels&);
    std::vector<StepQuantity> quantities;
    bool needsCable = false;    ///< it takes one channel at a time, with the pulser on its cable
    bool keepsOffsets = false;  ///< it leaves the offset DACs changed, since they are its result
    db::Plot curves{};          ///< the labels of its curves, if it has any
    bool needsStraws = false;   ///< it takes a tracker's hits; all others take waveforms
};

[[nodiscard]] std::span<const Measure> allMeasures();

Observations measureLaser(CrateUnderTest& tested, const Settings& settings, const Channels& channels);
Observations measurePulser(CrateUnderTest& tested, const Settings& settings, const Channels& channels);

[[nodiscard]] Measure strawMeasure();
[[nodiscard]] Measure histogramMeasure();
/// The quantities that the step's histogram gives. Throws InputError for a mistake in it.
[[nodiscard]] std::vector<StepQuantity> histogramQuantitiesOf(const Settings& settings);

}  // namespace beambench::bench
