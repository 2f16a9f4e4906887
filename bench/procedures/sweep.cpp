#include "bench/procedures/sweep.hpp"

#include <algorithm>

#include "bench/procedures/judge.hpp"

namespace beambench::bench {
namespace {

/// A digitizer whose samples have a unit, such as mV, is judged in that unit, as its runs are.
void convertCounts(const Measure& measure, const db::SampleScale& scale, Observation& observation) {
    for (const StepQuantity& quantity : measure.quantities) {
        if (quantity.unit != "counts" || scale.isPlain()) {
            continue;
        }
        const std::string name(quantity.name);
        for (auto& [key, value] : observation.values) {
            if (key == name || key == name + "_error") {
                value = key == "pedestal" ? scale.ofEngine(value) : scale.step * value;
            }
        }
    }
}

/// Measures one point of a step, crate after crate. The observations are by place.
Observations observePoint(const Step& step, std::span<const std::string> point, const Channels& wanted,
                          TestStand& stand) {
    const db::Places places = stand.places();
    Observations all;
    for (CrateUnderTest& tested : stand.crates()) {
        const std::uint32_t crate = tested.settings().crate.number;
        Channels own;
        for (const std::uint32_t place : wanted) {
            if (places.crateAt(place) == crate) {
                own.push_back(places.channelAt(place));
            }
        }
        if (!own.empty()) {
            for (auto& [c, observation] :
                 step.measure->take(tested, step.settingsAt(tested.settings(), point), own)) {
                convertCounts(*step.measure, tested.detector().scaleOf(c), observation);
                all[places.of(crate, c)] = std::move(observation);
            }
            if (step.measure->keepsOffsets) {
                tested.keepOffsets();
            }
        }
        tested.restoreOffsets();
    }
    return all;
}

}  // namespace

db::ChannelResults takeSweep(const Step& step, const Channels& places, StandControl& control,
                             const std::function<void(std::size_t point)>& beforePoint) {
    if (step.sweeps("supply.") && !control.stand().hasSupply()) {
        throw NotAvailable("no supply");
    }
    if (step.measure->needsStraws != control.stand().settings().crate.isTracker()) {
        throw NotAvailable(step.measure->needsStraws ? "no tracker: name its crate in tracker.crates"
                                                     : "a tracker has no waveforms");
    }
    control.stand().takeCratesBack();
    std::vector<Observations> observed;
    for (const std::vector<std::string>& point : step.points) {
        beforePoint(observed.size());
        control.prepare(step, point);
        observed.push_back(observePoint(step, point, places, control.stand()));
    }
    db::ChannelResults results;
    for (const std::uint32_t place : places) {
        std::vector<const Observation*> own;
        std::ranges::transform(observed, std::back_inserter(own), [&](const Observations& all) {
            return all.contains(place) ? &all.at(place) : nullptr;
        });
        results[place] = judge(step, step.points, own);
    }
    return results;
}

}  // namespace beambench::bench
