#include <cmath>

#include "bench/workloads/amplitude/evaluate_file.hpp"
#include "bench/workloads/amplitude/speed.hpp"
#include "bench/workloads/amplitude/workload.hpp"

namespace beambench::bench {
namespace {

JobResult describe(const std::string& device, const Moments& results, const amplitude::Tally& tally,
                   const Differences& differences) {
    JobResult result{device,
                     {{"evaluated", static_cast<double>(results.count())},
                      {"redone", static_cast<double>(tally.redone)},
                      {"invalid", static_cast<double>(tally.invalid)},
                      {"mean_me2", results.mean()}}};
    if (differences.errors.count() > 0) {
        result.values.insert({{"mean_error", differences.errors.mean()}, {"worst_error", differences.worst}});
    }
    return result;
}

JobResult runMatrixElements(const Job& job) {
    Moments results;
    if (!job.input.empty()) {
        const FileEvaluation file =
            evaluateFile(job.input, job.settings, job.backend, [&](std::uint64_t /*event*/, double me2) {
                if (!std::isnan(me2)) {
                    results.add(me2);
                }
            });
        JobResult result = describe(file.device, results, file.tally, file.fromFile);
        result.values["skipped"] = static_cast<double>(file.skipped);
        result.damage = file.cut.empty() ? "" : "it is cut short: " + file.cut;
        return result;
    }
    const auto me = job.settings.sections.get<MatrixElementSettings>();
    const amplitude::Source source = phaseSpaceOf(me, job.settings.seed);
    const amplitude::Config config = amplitudeConfigOf(me, source.process, job.backend);
    Sample sample(source, 0, job.events.value_or(200));
    std::vector<double> me2(sample.alphaS.size());
    std::vector<double> expected(me2.size());
    const auto engine = openEngine(job.settings.sections.get<AieSettings>(), config, job.backend).engine;
    const amplitude::Tally tally = engine->evaluate(sample.points().events(), me2);
    std::ignore = makeEngine(config, Backend::Reference)->evaluate(sample.points().events(), expected);
    Differences differences;
    for (std::size_t event = 0; event < me2.size(); ++event) {
        results.add(me2[event]);
        differences.add(event, me2[event], expected[event]);
    }
    return describe(engine->device(), results, tally, differences);
}

JobResult runMatrixElementSpeed(const Job& job) {
    const AmplitudeSpeed speed = measureAmplitudes(job.settings.sections.get<MatrixElementSettings>(),
                                                   job.settings.sections.get<AieSettings>(), job.settings.seed,
                                                   job.backend, job.events, 0.5);
    if (speed.emulated) {
        return {speed.device, {{"results_match", speed.resultsMatch ? 1 : 0}}};
    }
    // A CPU's rate compares only as a ratio to what the same CPU did in the same run.
    const double unit =
        speed.backend == Backend::Cuda || speed.backend == Backend::Aie ? 1 : speed.baselineEventsPerS;
    return {speed.device,
            {{"results_match", speed.resultsMatch ? 1 : 0}, {"speed", speed.resident.eventsPerS / unit}}};
}

JobResult runAieModel(const Job& job) {
    const ArrayModel model = modelArray(job.settings.sections.get<AieSettings>());
    return {"the VCK190's timing model",
            {{"modelled_items_per_s", model.profile.pointsPerS},
             {"modelled_latency_us", model.profile.firstLatencyUs},
             {"limiting_stage", model.profile.limitingStage + 1},
             {"most_vector_ops", std::ranges::max(model.bound.stageCycles)}}};
}

}  // namespace

std::vector<JobKind> amplitudeJobs() {
    return {
        {.name = "me", .run = runMatrixElements, .takesInput = true},
        {.name = "me_speed", .run = runMatrixElementSpeed},
        {.name = "aie_model", .run = runAieModel, .chooseBackend = onlyBackends({Backend::Aie})},
    };
}

}  // namespace beambench::bench
