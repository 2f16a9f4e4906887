#include "bench/workloads/calo/reports.hpp"

#include <fmt/core.h>

#include "bench/emulation/emulation.hpp"
#include "bench/settings/derived.hpp"
#include "bench/support/log.hpp"
#include "bench/support/plural.hpp"
#include "bench/workloads/calo/calibration_study.hpp"
#include "bench/workloads/calo/island_study.hpp"
#include "bench/workloads/calo/precession_study.hpp"
#include "bench/workloads/calo/pulse_study.hpp"

namespace beambench::bench {
namespace {

double shareOfAll(std::uint64_t part, std::uint64_t all) {
    return static_cast<double>(part) / static_cast<double>(all);
}

void describeStudied(const Pulls& pulls, const std::string& method, Report& report) {
    report.add(method + "/pull_mean", pulls.r.mean()).add(method + "/pull_width", pulls.r.width());
    report.add(method + "/r_err_ppm", pulls.rErrorPpm.mean())
        .add(method + "/lifetime_pull_mean", pulls.lifetime.mean());
    report.add(method + "/chi2_per_ndf", pulls.reducedChi2.mean())
        .add(method + "/p_value_mean", pulls.pValue.mean());
    report.add(method + "/p_value_width", pulls.pValue.width());
    report.add(method + "/with_cbo", pulls.withCbo).add(method + "/failed", pulls.failed);
    if (pulls.failed != 0) {
        logWarning(fmt::format("{}: {} failed; the last cause: {}", method, counted(pulls.failed, "fit", "fits"),
                               pulls.failure));
    }
}

void describeStudied(const Accuracy& accuracy, const std::string& trial, Report& report) {
    report.add(trial + "/trials", accuracy.trials)
        .add(trial + "/resolved", shareOfAll(accuracy.right, accuracy.trials));
    report.add(trial + "/split", shareOfAll(accuracy.split, accuracy.trials));
    report.add(trial + "/time_rms_ps", accuracy.timePs.rms())
        .add(trial + "/height_rms_percent", accuracy.heightPercent.rms());
}

}  // namespace

Report reportPrecessionStudy(const Settings& settings, std::uint64_t fills, std::uint64_t seeds) {
    const PrecessionStudy study = studyPrecession(settings, fills, seeds);
    Report report;
    report.add("seed", settings.seed).add("seeds", seeds).add("positrons_per_seed", study.positrons / seeds);
    describeStudied(study.tMethod, "t_method", report);
    describeStudied(study.tMethodWithPileup, "t_method_with_pileup", report);
    describeStudied(study.qMethod, "q_method", report);
    if (settings.beam.inFillLaserEvery != 0 && settings.calib.sag == Switch::On) {
        report.add("sag/seeds_corrected", study.sagPercent.count())
            .add("sag/depth_percent", study.sagPercent.mean());
    }
    if (study.tMethod.failed + study.qMethod.failed != 0) {
        report.fail();
    }
    return report;
}

Report reportIslandStudy(const Settings& settings, Backend backend, const std::vector<double>& thresholds,
                         std::uint64_t fills, const std::filesystem::path& out, db::Existing existing) {
    const auto scans = scanThresholds(settings, backend, thresholds, fills);
    if (!out.empty()) {
        writeThresholdScans(out, existing, scans);
    }
    std::vector<double> efficiency;
    std::vector<double> fakes;
    for (const ThresholdScan& scan : scans) {
        efficiency.push_back(scan.efficiency());
        fakes.push_back(scan.fakesPerFill());
    }
    Report report;
    report.add("seed", settings.seed).add("thresholds", thresholds);
    report.add("efficiency", efficiency).add("fakes_per_fill", fakes);
    return report;
}

Report reportPulseStudy(const Settings& settings, Backend backend, std::uint64_t fills, double pairGapNs,
                        db::Database& database) {
    const db::RunConstants constants = constantsFor(settings, emulatedDetector(settings.crate), &database);
    backend = calo::chooseBackend(backend);
    const PulseStudy study = studyPulses(settings, constants, backend, fills, pairGapNs);
    Report report;
    report.add("seed", settings.seed).add("backend", backendName(backend)).add("calibration_sets", constants.sets);
    describeStudied(study.single, "single", report);
    describeStudied(study.pairs, "pairs", report);
    describeStudied(study.saturated, "saturated", report);
    report.add("positrons/trials", study.positrons)
        .add("positrons/found", shareOfAll(study.timePs.count(), study.positrons));
    report.add("positrons/energy_mean_percent", study.energyPercent.mean());
    report.add("positrons/energy_width_percent", study.energyPercent.width());
    report.add("positrons/time_width_ps", study.timePs.width());
    report.add("positrons/position_rms_crystals", study.positionCrystals.rms());
    return report;
}

Report reportCalibrationStudy(const Settings& settings, db::Database& database) {
    std::vector<std::string> defects;
    std::ranges::transform(defectsOf(settings.emulator, settings.crate), std::back_inserter(defects),
                           &emulator::Defect::text);
    Report report;
    report.add("defects", defects);
    for (const auto& [name, misses] : studyCalibration(settings, database)) {
        report.add(name + "/channels", misses.all.count()).add(name + "/rms", misses.all.rms());
        report.add(name + "/worst", misses.all.count() > 0 ? misses.worst : NAN);
    }
    return report;
}

}  // namespace beambench::bench
