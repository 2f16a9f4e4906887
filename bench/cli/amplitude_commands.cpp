#include <fmt/core.h>

#include "bench/cli/commands.hpp"
#include "bench/cli/model_report.hpp"
#include "bench/support/log.hpp"
#include "bench/workloads/amplitude/evaluate_file.hpp"
#include "bench/workloads/amplitude/shared_amplitudes.hpp"
#include "bench/workloads/amplitude/speed.hpp"
#include "db/events/event_file.hpp"
#include "db/io/progress.hpp"

namespace beambench::cli {
namespace {

void describeParameters(const bench::FileEvaluation& outcome, Report& report) {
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

void describe(const bench::Differences& differences, Report& report) {
    report.add("compared", differences.errors.count());
    if (differences.errors.count() > 0) {
        report.add("mean_error", differences.errors.mean()).add("worst_error", differences.worst);
        report.add("worst_event", differences.worstEvent);
    }
}

}  // namespace

int matrixElements(const Options& options) {
    const bench::Settings settings = options.settings();
    const std::unique_ptr<bench::Cluster> cluster = bench::joinCluster();
    if (cluster && cluster->rank() != 0) {
        bench::helpWithAmplitudes(settings, parseBackend(options.backend), *cluster);
        return kDone;
    }
    const auto dismiss = [](bench::Cluster* helpers) { bench::dismissHelpers(*helpers); };
    const std::unique_ptr<bench::Cluster, decltype(dismiss)> helpers(cluster.get());
    db::CsvWriter csv(options.out, options.existing(), "event,me2");
    const bench::FileEvaluation outcome = bench::evaluateFile(
        options.input, settings, parseBackend(options.backend),
        [&](std::uint64_t event, double me2) { csv.row(event, me2); }, cluster.get());
    csv.commit();
    for (const std::string& warning : outcome.warnings) {
        bench::logWarning(fmt::format("{}: {}", options.input, warning));
    }
    Report report;
    report.add("file", options.out).add("backend", backendName(outcome.backend)).add("device", outcome.device);
    report.add("emulated", outcome.emulated)
        .add("precision", precisionName(bench::precisionOf(settings, outcome.backend)));
    describeParameters(outcome, report);
    report.add("evaluated", outcome.evaluated).add("skipped", outcome.skipped);
    for (const auto& [process, count] : outcome.byProcess) {
        report.add(fmt::format("processes/{}", processName(process)), count);
    }
    report.add("redone", outcome.tally.redone).add("invalid", outcome.tally.invalid);
    report.add("put_on_shell", outcome.putOnShell).add("malformed", outcome.malformed);
    report.add("off_shell", outcome.offShell).add("unbalanced", outcome.unbalanced);
    report.add("truncated", !outcome.cut.empty());
    describe(outcome.fromFile, report);
    if (options.json) {
        report.add("warnings", outcome.warnings);
    }
    report.print(options.json);
    return outcome.tally.invalid == 0 && outcome.cut.empty() ? kDone : kFailed;
}

int writePhaseSpace(const Options& options) {
    constexpr std::uint64_t kBatch = 4096;
    const amplitude::Source source = bench::phaseSpaceOf(options.seededSettings());
    const std::uint64_t events = options.events.value_or(1000);
    db::PointWriter writer(options.out, options.existing(), source.process);
    db::Progress progress("drawing points");
    for (std::uint64_t first = 0; first < events; first += kBatch) {
        progress.set(first, events);
        writer.write(bench::Sample(source, first, std::min(kBatch, events - first)).points());
    }
    writer.commit();
    Report report;
    report.add("file", options.out).add("process", processName(source.process)).add("events", events);
    report.add("seed", source.seed).print(options.json);
    return kDone;
}

int speedMatrixElements(const Options& options) {
    const bench::Settings settings = options.standardSettings();
    const bench::AmplitudeSpeed speed = bench::measureAmplitudes(settings, parseBackend(options.backend),
                                                                 options.events, options.seconds.value_or(2));
    Report report;
    report.add("backend", backendName(speed.backend)).add("device", speed.device);
    report.add("emulated", speed.emulated).add("figures", speed.emulated ? "modelled" : "measured");
    report.add("process", processName(speed.process))
        .add("precision", precisionName(bench::precisionOf(settings, speed.backend)));
    report.add("events", speed.events).add("redone", speed.tally.redone).add("results_match", speed.resultsMatch);
    describe(speed.fromReference, report);
    const auto addRate = [&](const std::string& prefix, const bench::Throughput& rate) {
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
        describeModel(*speed.model, options.tiles, report);
    }
    if (!options.peer.empty()) {
        const double peer = bench::measurePeer(options.peer);
        report.add("peer_items_per_s", peer).add("times_peer", speed.resident.eventsPerS / peer);
    }
    report.print(options.json);
    if (!speed.resultsMatch) {
        bench::logError(fmt::format("{} results are invalid, and event {} differs from the reference's by {:.3g}",
                                    speed.tally.invalid, speed.fromReference.worstEvent,
                                    speed.fromReference.worst));
    }
    return speed.resultsMatch ? kDone : kFailed;
}

}  // namespace beambench::cli
