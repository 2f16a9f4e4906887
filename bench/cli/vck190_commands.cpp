#include <fmt/core.h>

#include "bench/cli/commands.hpp"
#include "bench/cli/model_report.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/log.hpp"
#include "bench/workloads/amplitude/aie_engine.hpp"
#include "drivers/vck190/link.hpp"

namespace beambench::cli {
namespace {

void addShares(const vck190::TileTime& tile, double cycles, Report& row) {
    row.add("occupancy", tile.busy / cycles)
        .add("starved", tile.starved / cycles)
        .add("blocked", tile.blocked / cycles);
}

}  // namespace

void describeModel(const bench::ArrayModel& model, bool everyTile, Report& report) {
    for (const auto& [name, run] : {std::pair{"modelled_profile/", &model.profile},
                                    {"modelled_balanced_profile/", &model.balancedProfile},
                                    {"modelled_bound/", &model.bound},
                                    {"modelled_balanced_bound/", &model.balancedBound}}) {
        const std::string prefix = name;
        report.add(prefix + "items_per_s", run->pointsPerS).add(prefix + "period_us", run->periodUs);
        report.add(prefix + "first_latency_us", run->firstLatencyUs)
            .add(prefix + "mean_latency_us", run->meanLatencyUs);
        report.add(prefix + "joules_per_item", run->joulesPerPoint);
        if (run == &model.profile || run == &model.bound) {
            report.add(prefix + "limiting_stage", run->limitingStage + 1);
        }
    }
    const vck190::Timing& timing = model.profile.timing;
    Report::Rows stages;
    for (const vck190::TileTime& tile : std::span(timing.tiles).first(vck190::kStages)) {
        Report& row = stages.emplace_back();
        row.add("stage", tile.stage + 1).add("profile_cycles", model.profile.stageCycles.at(tile.stage));
        addShares(tile, timing.cycles, row.add("vector_ops", tile.vectorOps).add("transfers", tile.transfers));
    }
    report.addRows("modelled_stages", stages);
    if (everyTile) {
        Report::Rows tiles;
        for (const vck190::TileTime& tile : timing.tiles) {
            Report& row = tiles.emplace_back();
            addShares(tile, timing.cycles,
                      row.add("column", tile.column).add("row", tile.row).add("stage", tile.stage + 1));
        }
        report.addRows("modelled_tiles", tiles);
    }
}

int emulateVck190(const Options& options) {
    bench::catchInterrupts();
    const bench::Settings settings = options.settings();
    vck190::EmulatedArray array(bench::arraySetupOf(settings));
    const vck190::LinkServer server(array, settings.emulator.host, options.port.value_or(vck190::kLinkPort));
    Report().add("address", server.address()).print(options.json);
    bench::logInfo(
        fmt::format("serving until Ctrl-C; use it with: --backend aie --set aie.device={}", server.address()));
    awaitEndOrInterrupt(options.seconds, [] {});
    return kDone;
}

}  // namespace beambench::cli
