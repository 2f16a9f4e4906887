#include "bench/workloads/amplitude/reports.hpp"

#include <fmt/core.h>

#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"
#include "bench/workloads/amplitude/csv_speed.hpp"
#include "bench/workloads/amplitude/evaluate_file.hpp"
#include "bench/workloads/amplitude/shared_amplitudes.hpp"
#include "bench/workloads/amplitude/speed.hpp"
#include "bench/workloads/amplitude/workload.hpp"
#include "db/events/event_file.hpp"
#include "db/io/progress.hpp"

namespace beambench::bench {
namespace {

void describeParameters(const FileEvaluation& outcome, Report& report) {
    const auto& [mass, width, alphaS, mayBeOffShell] = outcome.parameters;
    report.add("top_mass", mass.value).add("top_mass_from", mass.origin());
    report.add("top_width", width.value).add("top_width_from", width.origin());
    if (outcome.ownAlphaS > 0 && outcome.ownAlphaS >= outcome.evaluated) {
        report.add("alpha_s_from", "events");
    } else {
        report.add("alpha_s", alphaS.value)
            .add("alpha_s_from",
                 fmt::format("{}{}", outcome.ownAlphaS > 0 ? "events, else " : "", alphaS.origin()));
    }
}

void describeDifferences(const Differences& differences, Report& report) {
    report.add("compared", differences.errors.count());
    if (differences.errors.count() > 0) {
        report.add("mean_error", differences.errors.mean()).add("worst_error", differences.worst);
        report.add("worst_event", differences.worstEvent);
    }
}

void addShares(const vck190::TileTime& tile, double cycles, Report& row) {
    row.add("occupancy", tile.busy / cycles)
        .add("starved", tile.starved / cycles)
        .add("blocked", tile.blocked / cycles);
}

/// Adds keys that all start with "modelled".
void describeModel(const ArrayModel& model, bool everyTile, Report& report) {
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
    report.add("modelled_over_tcp/items_per_s", model.overTcpPointsPerS);
    report.add("modelled_over_tcp/limit_items_per_s", model.linkPointsPerS);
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

}  // namespace

std::optional<Report> writeMatrixElements(const std::filesystem::path& input, const std::filesystem::path& out,
                                          db::Existing existing, const Settings& settings, Backend backend) {
    const auto me = settings.sections.get<MatrixElementSettings>();
    const std::unique_ptr<Cluster> cluster = joinCluster();
    if (cluster && cluster->rank() != 0) {
        helpWithAmplitudes(me, settings.sections.get<AieSettings>(), backend, *cluster);
        return std::nullopt;
    }
    const auto dismiss = [](Cluster* helpers) { dismissHelpers(*helpers); };
    const std::unique_ptr<Cluster, decltype(dismiss)> helpers(cluster.get());
    db::CsvWriter csv(out, existing, "event,me2");
    const FileEvaluation outcome = evaluateFile(
        input, settings, backend, [&](std::uint64_t event, double me2) { csv.row(event, me2); }, cluster.get());
    csv.commit();
    for (const std::string& warning : outcome.warnings) {
        logWarning(fmt::format("{}: {}", input.string(), warning));
    }
    Report report;
    report.add("file", out.string()).add("backend", backendName(outcome.backend)).add("device", outcome.device);
    report.add("emulated", outcome.emulated).add("precision", precisionName(precisionOf(me, outcome.backend)));
    describeParameters(outcome, report);
    report.add("evaluated", outcome.evaluated).add("skipped", outcome.skipped);
    for (const auto& [process, count] : outcome.byProcess) {
        report.add(fmt::format("processes/{}", processName(process)), count);
    }
    report.add("redone", outcome.tally.redone).add("invalid", outcome.tally.invalid);
    report.add("put_on_shell", outcome.putOnShell).add("malformed", outcome.malformed);
    report.add("off_shell", outcome.offShell).add("unbalanced", outcome.unbalanced);
    report.add("truncated", !outcome.cut.empty());
    describeDifferences(outcome.fromFile, report);
    report.add("warnings", outcome.warnings);
    if (outcome.tally.invalid > 0 || !outcome.cut.empty()) {
        report.fail();
    }
    return report;
}

Report writePhaseSpace(const std::filesystem::path& out, db::Existing existing, const MatrixElementSettings& me,
                       std::int64_t seed, std::uint64_t events) {
    constexpr std::uint64_t kBatch = 4096;
    const amplitude::Source source = phaseSpaceOf(me, seed);
    db::PointWriter writer(out, existing, source.process);
    db::Progress progress("drawing points");
    for (std::uint64_t first = 0; first < events; first += kBatch) {
        progress.set(first, events);
        writer.write(Sample(source, first, std::min(kBatch, events - first)).points());
    }
    writer.commit();
    Report report;
    report.add("file", out.string()).add("process", processName(source.process)).add("events", events);
    report.add("seed", source.seed);
    return report;
}

Report reportAmplitudeSpeed(const SpeedRequest& request) {
    const Settings& settings = request.settings;
    const auto me = settings.sections.get<MatrixElementSettings>();
    const AmplitudeSpeed speed = measureAmplitudes(me, settings.sections.get<AieSettings>(), settings.seed,
                                                   request.backend, request.count("--events"), request.seconds);
    Report report;
    report.add("backend", backendName(speed.backend)).add("device", speed.device);
    report.add("emulated", speed.emulated).add("figures", speed.emulated ? "modelled" : "measured");
    report.add("process", processName(speed.process))
        .add("precision", precisionName(precisionOf(me, speed.backend)));
    report.add("events", speed.events).add("redone", speed.tally.redone).add("results_match", speed.resultsMatch);
    describeDifferences(speed.fromReference, report);
    const auto addRate = [&](const std::string& prefix, const Throughput& rate) {
        report.add(prefix + "items_per_s", rate.eventsPerS).add(prefix + "joules_per_item", rate.joulesPerEvent);
    };
    addRate("", speed.resident);
    report.add("baseline", "the reference on one thread").add("baseline_items_per_s", speed.baselineEventsPerS);
    if (speed.allThreads) {
        report.add("threads", speed.threads);
        addRate("all_threads_", *speed.allThreads);
    }
    if (speed.fromHost) {
        addRate("from_host_", *speed.fromHost);
    }
    report.add("generated_items_per_s", speed.generatedPerS);
    if (speed.model) {
        describeModel(*speed.model, request.has("--tiles"), report);
    }
    if (request.has("--csv")) {
        const CsvSpeed csv = measureCsvReading(phaseSpaceOf(me, settings.seed), request.seconds);
        report.add("csv_items_per_s", csv.rowsPerS).add("csv_baseline_items_per_s", csv.baselineRowsPerS);
    }
    if (const std::string command = request.text("--peer"); !command.empty()) {
        const double peer = measurePeer(command);
        report.add("peer_items_per_s", peer).add("times_peer", speed.resident.eventsPerS / peer);
    }
    if (!speed.resultsMatch) {
        report.fail(fmt::format("{} invalid, and event {} differs from the reference's by {:.3g}",
                                counted(speed.tally.invalid, "result is", "results are"),
                                speed.fromReference.worstEvent, speed.fromReference.worst));
    }
    return report;
}

}  // namespace beambench::bench
