#include "bench/scans/beam_events.hpp"

#include <algorithm>

#include "engine/fitting/likelihood.hpp"

namespace beambench::bench {

namespace {

StoredRun firstCrateOf(const std::filesystem::path& file) {
    const StoredRun all(file);
    return all.ofCrate(all.settings.crate.number);
}

}  // namespace

BeamEvents::BeamEvents(const PointRun& point)
    : run_(firstCrateOf(point.file)), reconstructor_(reconstructorFor(run_, point.settings, point.database)) {}

void BeamEvents::forEach(
    const std::function<void(const calo::Positron&, std::span<const calo::Pulse>)>& visit) const {
    bool hasClusters = false;
    run_.forEachFill([&](std::int64_t /*fill*/, const db::BankReader& banks) {
        if (const std::optional<db::Reconstruction> found = reconstructor_.reconstruct(banks);
            found && !found->positrons.empty()) {
            hasClusters = true;
            visit(std::ranges::max(found->positrons, {}, &calo::Positron::mev), found->pulses);
        }
        return true;
    });
    if (!hasClusters) {
        throw fitting::FitError(
            "the run has no clusters: check the bias, the thresholds and the pulses' template");
    }
}

void measureBeam(const PointRun& run, db::ScanPoint& point, std::span<const StepQuantity> quantities,
                 void (*measure)(const BeamEvents&, db::Observation&)) {
    const BeamEvents events(run);
    for (const StepQuantity& quantity : quantities) {
        point.whole.values[std::string(quantity.name)] = NAN;
    }
    point.whole.values["beam_energy"] = events.run().settings.beam.testBeamMev;
    try {
        measure(events, point.whole);
    } catch (const fitting::FitError& error) {
        point.whole.note = error.what();
    }
}

}  // namespace beambench::bench
