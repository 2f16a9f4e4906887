#include "bench/workloads/amplitude/aie_model.hpp"

#include <numeric>

#include "bench/workloads/amplitude/aie_engine.hpp"
#include "drivers/vck190/self_test.hpp"

namespace beambench::bench {
namespace {

using namespace vck190;
using Cycles = std::array<double, kStages>;

ModelledRun simulate(const Settings& settings, const Cycles& cycles) {
    constexpr std::size_t kRounds = 12;
    ArraySetup setup = arraySetupOf(settings);
    setup.faults.clear();
    setup.tiles.stageCycles = cycles;
    EmulatedArray array(setup);
    std::ignore = array.launch(std::vector(kRounds * kPipelines, recordOf(knownPoint(0).point, 0)));

    const Timing& timing = array.timing();
    const auto first = std::span(timing.tiles).first(kStages);
    const double mhz = settings.aie.clockMhz;
    const double pointsPerS = kPipelines * mhz * 1e6 / timing.period;
    return {cycles,
            std::ranges::max(first, {}, &TileTime::busy).stage,
            pointsPerS,
            timing.period / mhz,
            timing.firstLatency / mhz,
            timing.meanLatency / mhz,
            settings.aie.watts / pointsPerS,
            timing};
}

Cycles balanced(Cycles cycles) {
    cycles.fill(std::reduce(cycles.begin(), cycles.end()) / kStages);
    return cycles;
}

}  // namespace

ModelledRun modelProfile(const Settings& settings) {
    return simulate(settings, arraySetupOf(settings).tiles.stageCycles);
}

ArrayModel modelArray(const Settings& settings) {
    const ModelledRun profile = modelProfile(settings);
    // An instruction can move a beat beside its vector operation.
    Cycles least{};
    std::ranges::transform(std::span(profile.timing.tiles).first(kStages), least.begin(),
                           [](const TileTime& tile) {
                               return static_cast<double>(std::max<std::size_t>(tile.vectorOps, tile.transfers));
                           });
    return {profile, simulate(settings, balanced(profile.stageCycles)), simulate(settings, least),
            simulate(settings, balanced(least))};
}

}  // namespace beambench::bench
