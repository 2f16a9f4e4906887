#include "bench/workloads/amplitude/aie_model.hpp"

#include <numeric>

#include "bench/workloads/amplitude/aie_engine.hpp"
#include "drivers/vck190/self_test.hpp"

namespace beambench::bench {
namespace {

using namespace vck190;
using Cycles = std::array<double, kStages>;

ModelledRun simulate(const AieSettings& aie, const Cycles& cycles) {
    constexpr std::size_t kRounds = 12;
    ArraySetup setup = arraySetupOf(aie);
    setup.faults.clear();
    setup.tiles.stageCycles = cycles;
    EmulatedArray array(setup);
    std::ignore = array.launch(std::vector(kRounds * kPipelines, recordOf(knownPoint(0).point, 0)));

    const Timing timing = array.timing();
    const auto first = std::span(timing.tiles).first(kStages);
    const double mhz = aie.clockMhz;
    const double pointsPerS = kPipelines * mhz * 1e6 / timing.period;
    return {cycles,
            std::ranges::max(first, {}, &TileTime::busy).stage,
            pointsPerS,
            timing.period / mhz,
            timing.firstLatency / mhz,
            timing.meanLatency / mhz,
            aie.watts / pointsPerS,
            timing};
}

Cycles balanced(Cycles cycles) {
    cycles.fill(std::reduce(cycles.begin(), cycles.end()) / kStages);
    return cycles;
}

}  // namespace

ModelledRun modelProfile(const AieSettings& aie) {
    return simulate(aie, arraySetupOf(aie).tiles.stageCycles);
}

ArrayModel modelArray(const AieSettings& aie) {
    const ModelledRun profile = modelProfile(aie);
    // One instruction can do both a vector operation and a transfer, so the larger count limits a stage.
    Cycles least{};
    std::ranges::transform(std::span(profile.timing.tiles).first(kStages), least.begin(),
                           [](const TileTime& tile) {
                               return static_cast<double>(std::max<std::size_t>(tile.vectorOps, tile.transfers));
                           });
    // A launch's points are sent, evaluated and answered in turn, so the times add up.
    const double link = aie.linkMbPerS * 1e6 / (sizeof(Record) + sizeof(Reply));
    return {profile,
            simulate(aie, balanced(profile.stageCycles)),
            simulate(aie, least),
            simulate(aie, balanced(least)),
            link,
            1 / ((1 / link) + (1 / profile.pointsPerS))};
}

}  // namespace beambench::bench
