#include <fmt/core.h>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "bench/workloads/calo/calibration_study.hpp"
#include "bench/workloads/calo/island_study.hpp"
#include "bench/workloads/calo/precession_study.hpp"
#include "bench/workloads/calo/pulse_study.hpp"

namespace beambench::cli {
namespace {

double share(std::uint64_t part, std::uint64_t all) {
    return static_cast<double>(part) / static_cast<double>(all);
}

void describe(const bench::Pulls& pulls, const std::string& method, Report& report) {
    report.add(method + "/pull_mean", pulls.r.mean()).add(method + "/pull_width", pulls.r.width());
    report.add(method + "/r_err_ppm", pulls.rErrorPpm.mean())
        .add(method + "/lifetime_pull_mean", pulls.lifetime.mean());
    report.add(method + "/chi2_per_ndf", pulls.reducedChi2.mean())
        .add(method + "/p_value_mean", pulls.pValue.mean());
    report.add(method + "/p_value_width", pulls.pValue.width());
    report.add(method + "/with_cbo", pulls.withCbo).add(method + "/failed", pulls.failed);
    if (pulls.failed != 0) {
        bench::logWarning(fmt::format("{}: {} fits failed; the last: {}", method, pulls.failed, pulls.failure));
    }
}

void describe(const bench::Accuracy& accuracy, const std::string& trial, Report& report) {
    report.add(trial + "/trials", accuracy.trials)
        .add(trial + "/resolved", share(accuracy.right, accuracy.trials));
    report.add(trial + "/split", share(accuracy.split, accuracy.trials));
    report.add(trial + "/time_rms_ps", accuracy.timePs.rms())
        .add(trial + "/height_rms_percent", accuracy.heightPercent.rms());
}

}  // namespace

int studyPrecession(const Options& options) {
    constexpr std::uint64_t kUsualFills = 2000;
    const bench::Settings settings = options.seededSettings();
    const bench::PrecessionStudy study =
        bench::studyPrecession(settings, options.fills.value_or(kUsualFills), options.seeds);
    Report report;
    report.add("seed", settings.seed)
        .add("seeds", options.seeds)
        .add("positrons_per_seed", study.positrons / options.seeds);
    describe(study.tMethod, "t_method", report);
    describe(study.tMethodWithPileup, "t_method_with_pileup", report);
    describe(study.qMethod, "q_method", report);
    report.print(options.json);
    return study.tMethod.failed + study.qMethod.failed == 0 ? kDone : kFailed;
}

int studyIslands(const Options& options) {
    constexpr std::uint64_t kUsualFills = 40;
    const bench::Settings settings = options.seededSettings();
    const auto scans = bench::scanThresholds(settings, parseBackend(options.backend), options.thresholds,
                                             options.fills.value_or(kUsualFills));
    if (!options.out.empty()) {
        bench::writeThresholdScans(options.out, options.existing(), scans);
    }
    std::vector<double> efficiency;
    std::vector<double> fakes;
    for (const bench::ThresholdScan& scan : scans) {
        efficiency.push_back(scan.efficiency());
        fakes.push_back(scan.fakesPerFill());
    }
    Report report;
    report.add("seed", settings.seed).add("thresholds", options.thresholds);
    report.add("efficiency", efficiency).add("fakes_per_fill", fakes).print(options.json);
    return kDone;
}

int studyPulses(const Options& options) {
    constexpr std::uint64_t kUsualFills = 10;
    const bench::Settings settings = options.seededSettings();
    db::Database database(options.database);
    const db::RunConstants constants = bench::constantsFor(settings, bench::emulatedDetector(settings), &database);
    const Backend backend = calo::chooseBackend(parseBackend(options.backend));
    const bench::PulseStudy study =
        bench::studyPulses(settings, constants, backend, options.fills.value_or(kUsualFills), options.gapNs);
    Report report;
    report.add("seed", settings.seed).add("backend", backendName(backend)).add("calibration_sets", constants.sets);
    describe(study.single, "single", report);
    describe(study.pairs, "pairs", report);
    describe(study.saturated, "saturated", report);
    report.add("positrons/trials", study.positrons)
        .add("positrons/found", share(study.timePs.count(), study.positrons));
    report.add("positrons/energy_mean_percent", study.energyPercent.mean());
    report.add("positrons/energy_width_percent", study.energyPercent.width());
    report.add("positrons/time_width_ps", study.timePs.width());
    report.add("positrons/position_rms_crystals", study.positionCrystals.rms()).print(options.json);
    return kDone;
}

int studyCalibration(const Options& options) {
    const bench::Settings settings = options.seededSettings();
    db::Database database(options.database);
    std::vector<std::string> defects;
    std::ranges::transform(bench::defectsOf(settings), std::back_inserter(defects), &emulator::Defect::text);
    Report report;
    report.add("defects", defects);
    for (const auto& [name, misses] : bench::studyCalibration(settings, database)) {
        report.add(name + "/channels", misses.all.count()).add(name + "/rms", misses.all.rms());
        report.add(name + "/worst", misses.all.count() > 0 ? misses.worst : NAN);
    }
    report.print(options.json);
    return kDone;
}

}  // namespace beambench::cli
