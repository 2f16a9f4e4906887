#include "bench/workloads/inference/reports.hpp"

#include <fmt/core.h>

#include "bench/emulation/emulation.hpp"
#include "bench/support/plural.hpp"
#include "bench/workloads/inference/speed.hpp"
#include "bench/workloads/inference/studies.hpp"
#include "bench/workloads/inference/workload.hpp"
#include "db/array_file.hpp"

namespace beambench::bench {
namespace {

void saveSample(const TrainingSample& sample, const NetworkStudyRequest& request, Report& report) {
    if (request.out.empty()) {
        return;
    }
    const std::uint64_t rows = sample.features.size() / sample.inputs;
    const auto write = [&](const char* name, std::uint64_t columns, const std::vector<float>& numbers) {
        const std::filesystem::path file = request.out / name;
        db::ArrayWriter writer(file, request.existing, std::array{rows, columns});
        writer.write(numbers);
        writer.commit();
        return file.string();
    };
    report.add("files", std::vector{write("features.npy", sample.inputs, sample.features),
                                    write("truth.npy", sample.outputs, sample.truth)});
}

}  // namespace

Report reportInference(const InferRequest& request) {
    const Inferred done = inferFile(request);
    Report report;
    report.add("file", done.files.front()).add("files", done.files).add("outputs", done.outputs);
    report.add("backend", backendName(done.backend)).add("device", done.device);
    report.add("precision", precisionName(request.precision)).add("passes", done.passes);
    report.add("rows", done.rows).add("invalid", done.invalid);
    if (done.invalid > 0) {
        report.fail(fmt::format("{}: {} results that are not finite; the first is row {}, counted from 0",
                                request.inputs.front().string(), counted(done.invalid, "row gives", "rows give"),
                                done.firstInvalid));
    }
    return report;
}

Report reportPileupStudy(const NetworkStudyRequest& request, const Settings& settings, std::uint64_t fills,
                         db::Database& database) {
    TrainingSample sample;
    const PileupStudy study =
        studyPileup(settings, constantsFor(settings, emulatedDetector(settings.crate), &database), request.backend,
                    request.model, fills, request.out.empty() ? nullptr : &sample);
    Report report;
    report.add("device", study.device).add("seed", settings.seed).add("threshold", settings.infer.threshold);
    report.add("islands", study.piled + study.clean).add("piled", study.piled);
    for (const auto& [name, tags] :
         {std::pair{"network", std::optional(study.network)}, {"template_fit", study.templateFit}}) {
        if (tags) {
            report.add(fmt::format("{}/efficiency", name), study.efficiency(*tags));
            report.add(fmt::format("{}/fake_rate", name), study.fakeRate(*tags));
        }
    }
    saveSample(sample, request, report);
    return report;
}

Report reportTpcStudy(const NetworkStudyRequest& request, inference::Precision precision, std::int64_t seed,
                      std::uint64_t clusters) {
    TrainingSample sample;
    const TpcStudy study = studyTpc(precision, seed, request.backend, request.model, clusters,
                                    request.out.empty() ? nullptr : &sample);
    Report::Rows rows;
    for (std::size_t i = 0; i < study.network.size(); ++i) {
        rows.emplace_back()
            .add("output", TpcClusters::kOutputs.at(i))
            .add("network_rms", study.network.at(i).rms())
            .add("centroid_rms", study.centroid.at(i).rms());
    }
    Report report;
    report.add("device", study.device).add("seed", seed).add("clusters", clusters);
    saveSample(sample, request, report);
    report.addRows("outputs", rows);
    return report;
}

Report reportInferenceSpeed(const SpeedRequest& request) {
    const std::string model = request.text("MODEL");
    const Settings& settings = request.settings;
    const InferenceSpeed speed =
        measureInference(settings.infer.precision, settings.seed, request.backend,
                         {model, request.count("--rows"), request.seconds, request.text("--peer")});
    const auto describe = [](const BatchSpeed& batch, Report& report) {
        const auto rows = static_cast<double>(batch.rows);
        report.add("rows", batch.rows).add("us", 1e6 * batch.seconds).add("items_per_s", rows / batch.seconds);
        if (batch.peerSeconds) {
            report.add("peer_us", 1e6 * *batch.peerSeconds).add("peer_items_per_s", rows / *batch.peerSeconds);
            report.add("times_peer", *batch.peerSeconds / batch.seconds);
        }
    };
    Report report;
    report.add("backend", backendName(speed.backend)).add("device", speed.device);
    report.add("model", model.empty() ? "246-128-128-7" : model);
    report.add("precision", precisionName(settings.infer.precision)).add("passes", speed.passes);
    report.add("scratch_bytes", speed.scratchBytes);
    report.add("cold_load_ms", 1e3 * speed.coldSeconds).add("cached_load_ms", 1e3 * speed.cachedSeconds);
    report.add("results_match", speed.resultsMatch).add("worst_error", speed.error);
    describe(speed.batches.front(), report);
    report.add("baseline", "the reference on one thread").add("baseline_items_per_s", speed.baselineRowsPerS);
    if (speed.limitRowsPerS) {
        report.add("limit", "only reading the inputs").add("limit_items_per_s", speed.limitRowsPerS);
    }
    Report::Rows rows;
    for (const BatchSpeed& batch : speed.batches) {
        describe(batch, rows.emplace_back());
    }
    report.addRows("batches", rows);
    if (!speed.resultsMatch) {
        report.fail(fmt::format("the results differ from the reference's by {:.3g} of their scale", speed.error));
    }
    return report;
}

}  // namespace beambench::bench
