#include "bench/workloads/inference/infer_file.hpp"
#include "bench/workloads/inference/speed.hpp"
#include "bench/workloads/inference/studies.hpp"
#include "bench/workloads/inference/workload.hpp"

namespace beambench::bench {
namespace {

JobResult runPileup(const Job& job) {
    const PileupStudy study = studyPileup(job.settings, emulatedConstantsOf(job), job.backend, job.input,
                                          job.fills.value_or(8), nullptr);
    JobResult result{study.device,
                     {{"piled", static_cast<double>(study.piled)},
                      {"efficiency", study.efficiency(study.network)},
                      {"fake_rate", study.fakeRate(study.network)}}};
    if (study.templateFit) {
        result.values.insert({{"template_efficiency", study.efficiency(*study.templateFit)},
                              {"template_fake_rate", study.fakeRate(*study.templateFit)}});
    }
    return result;
}

JobResult runTpc(const Job& job) {
    const TpcStudy study = studyTpc(job.settings.infer.precision, job.settings.seed, job.backend, job.input,
                                    job.events.value_or(2000), nullptr);
    JobResult result{study.device};
    for (std::size_t i = 0; i < study.network.size(); ++i) {
        result.values[std::string(TpcClusters::kOutputs.at(i)) + "_rms"] = study.network.at(i).rms();
    }
    return result;
}

JobResult runModel(const Job& job) {
    const Compared compared = compareWithFile({.model = job.files.at("model"),
                                               .inputs = {job.files.at("input")},
                                               .precision = job.settings.infer.precision,
                                               .backend = job.backend},
                                              job.files.at("expected"));
    return {compared.run.device,
            {{"rows", static_cast<double>(compared.run.rows)},
             {"invalid", static_cast<double>(compared.run.invalid)},
             {"difference", compared.difference},
             {"error", compared.error}}};
}

JobResult runInferenceSpeed(const Job& job) {
    const InferenceSpeed speed = measureInference(job.settings.infer.precision, job.settings.seed, job.backend,
                                                  {job.input, job.events, 0.5});
    const BatchSpeed& batch = speed.batches.front();
    const double unit = speed.backend == Backend::Cuda ? 1 : speed.baselineRowsPerS;
    return {speed.device,
            {{"results_match", speed.resultsMatch ? 1 : 0},
             {"speed", static_cast<double>(batch.rows) / batch.seconds / unit}}};
}

}  // namespace

std::vector<JobKind> inferenceJobs() {
    return {
        {.name = "pileup", .run = runPileup, .takesInput = true, .takesCalibrations = true},
        {.name = "model", .run = runModel, .takesInput = true, .files = {"model", "input", "expected"}},
        {.name = "tpc", .run = runTpc, .takesInput = true},
        {.name = "infer_speed", .run = runInferenceSpeed, .takesInput = true},
    };
}

}  // namespace beambench::bench
