#include <fmt/core.h>

#include <array>
#include <numeric>

#include "bench/analysis/spectra.hpp"
#include "bench/analysis/stored_run.hpp"
#include "bench/emulation/hits.hpp"
#include "bench/report/histogram_report.hpp"
#include "bench/run/run.hpp"
#include "bench/support/interrupt.hpp"
#include "bench/support/plural.hpp"
#include "bench/workloads/calo/precession_study.hpp"
#include "bench/workloads/calo/pulse_study.hpp"
#include "bench/workloads/calo/speed.hpp"
#include "bench/workloads/calo/workload.hpp"

namespace beambench::bench {
namespace {

constexpr std::uint64_t kUsualFills = 8;

double real(std::uint64_t count) {
    return static_cast<double>(count);
}

/// What is wrong with a recording, where its lost and damaged fills do not tell.
std::string damageOf(const RunStatus& run) {
    const SourceStatus& source = run.source;

    if (run.fills.lost + run.fills.damaged == 0 && source.skippedBytes + source.otherEventsDamaged > 0) {
        return fmt::format(
            "{} to no whole event, and {} damaged", counted(source.skippedBytes, "byte belongs", "bytes belong"),
            counted(source.otherEventsDamaged, "event that is not a fill is", "events that are not fills are"));
    }
    return "";
}

/// Takes a run through the whole pipeline, and puts its counts into `result`.
RunStatus takeRun(const Job& job, JobResult& result) {
    AlarmBoard alarms;
    Run run({.setup = {.assignments = assignmentsOf(listSettings(job.settings)),
                       .backend = job.backend,
                       .out = job.scratch,
                       .database = job.database()},
             .replay = job.input,
             .fills = job.input.empty() ? job.fills.value_or(kUsualFills) : job.fills},
            LiveFills::Off, {}, alarms, interrupted);
    while (!run.waitFor(std::chrono::milliseconds(100))) {
        if (interrupted()) {
            run.fragments().stop();
        }
    }
    run.finish();
    RunStatus status = run.look();
    requireCalibrationsUsed(job, status.header.constants);
    result = {status.header.device,
              {{"fills_written", real(status.fills.written)},
               {"fills_lost", real(status.fills.lost)},
               {"fills_damaged", real(status.fills.damaged)},
               {"islands", real(status.count("islands"))},
               {"pulses", real(status.count("pulses"))},
               {"positrons", real(status.count("positrons"))}},
              job.input.empty() ? "" : damageOf(status)};
    if (const auto histograms = run.finalHistograms()) {
        for (const Histogram& own : histograms->defined) {
            for (const auto& [quantity, value] : quantitiesOf(own)) {
                result.values[fmt::format("{}_{}", own.name, quantity)] = value;
            }
            if (own.fit && !own.fit->failure.empty()) {
                result.failures.push_back(fmt::format("the fit of {} failed: {}", own.name, own.fit->failure));
            }
        }
    }
    return status;
}

JobResult runCalo(const Job& job) {
    JobResult result;
    Moments pedestals;
    Moments energies;
    double qSum = 0;
    StoredRun(takeRun(job, result).files.front())
        .forEachFill([&](std::int64_t /*fill*/, const db::BankReader& banks) {
            for (const db::StoredChannel& channel : banks.channels()) {
                pedestals.add(channel.pedestal);
            }
            for (const calo::Positron& positron :
                 banks.reconstruction().value_or(db::Reconstruction{}).positrons) {
                energies.add(positron.mev);
            }
            const std::vector<std::int64_t> bins = banks.qSum();
            qSum = std::accumulate(bins.begin(), bins.end(), qSum);
            return true;
        });
    result.values.insert(
        {{"pedestal_mean", pedestals.mean()}, {"energy_mean_mev", energies.mean()}, {"q_sum", qSum}});
    return result;
}

void describe(const precession::Fit& fit, const std::string& method, JobResult& result) {
    result.values.insert({{method + "r_ppm", fit.rPpm.value},
                          {method + "r_err_ppm", fit.rPpm.error},
                          {method + "lifetime_us", fit.lifetimeUs.value},
                          {method + "asymmetry", fit.asymmetry.value},
                          {method + "chi2_per_ndf", fit.chi2 / real(fit.ndf)}});
}

JobResult runPrecession(const Job& job) {
    JobResult result;
    const Settings& settings = job.settings;
    const std::array files{takeRun(job, result).files.front()};
    const Spectra spectra = readSpectra(files, settings, job.database());
    if (spectra.t) {
        describe(precession::fitHistogram(spectra.t->bins(settings.tMethod.pileup), settings.fit), "t_", result);
    }
    describe(precession::fitHistogram(spectra.q.bins(settings.fit), settings.fit), "q_", result);
    return result;
}

JobResult runHits(const Job& job) {
    JobResult result{"CPU"};
    const precession::TSpectrum spectrum = simulateHits(job.settings, job.fills.value_or(kUsualFills));
    result.values["positrons"] = real(spectrum.hits());
    describe(precession::fitHistogram(spectrum.bins(job.settings.tMethod.pileup), job.settings.fit), "t_", result);
    return result;
}

JobResult runPulses(const Job& job) {
    constexpr double kGapNs = 2.5;
    const PulseStudy study =
        studyPulses(job.settings, emulatedConstantsOf(job), job.backend, job.fills.value_or(1), kGapNs);
    JobResult result{study.device, {{"energy_width_percent", study.energyPercent.width()}}};
    for (const auto& [name, accuracy] :
         {std::pair{"single_", &study.single}, {"pairs_", &study.pairs}, {"saturated_", &study.saturated}}) {
        const std::string kind = name;
        result.values.insert({{kind + "resolved", real(accuracy->right) / real(accuracy->trials)},
                              {kind + "time_rms_ps", accuracy->timePs.rms()},
                              {kind + "height_rms_percent", accuracy->heightPercent.rms()}});
    }
    return result;
}

JobResult runCaloSpeed(const Job& job) {
    const CaloSpeed speed = measureCalo(
        job.settings, job.backend, std::min<std::uint64_t>(job.fills.value_or(kUsualFills), kMostSpeedFills), 1);
    JobResult result{speed.device,
                     {{"results_match", speed.mismatch.empty() ? 1 : 0},
                      {"speed", speed.resident.engine / speed.resident.limit}}};
    if (speed.withFit) {
        result.values["speed_with_fit"] = speed.withFit->engine / speed.withFit->limit;
    }
    return result;
}

}  // namespace

std::vector<JobKind> caloJobs() {
    return {
        {.name = "calo", .run = runCalo, .takesInput = true, .takesCalibrations = true},
        {.name = "precession", .run = runPrecession, .takesInput = true, .takesCalibrations = true},
        {.name = "hits", .run = runHits, .chooseBackend = onlyBackends({Backend::Cpu})},
        {.name = "pulses", .run = runPulses, .takesCalibrations = true},
        {.name = "calo_speed", .run = runCaloSpeed},
    };
}

}  // namespace beambench::bench
