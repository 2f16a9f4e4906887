#include "bench/workloads/inference/reports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

void describeBatch(const BatchSpeed& batch, Report& report) {
    const auto rows = static_cast<double>(batch.rows);
    report.add("rows", batch.rows).add("us", 1e6 * batch.seconds).add("items_per_s", rows / batch.seconds);
    if (batch.peerSeconds) {
        report.add("peer_us", 1e6 * *batch.peerSeconds).add("peer_items_per_s", rows / *batch.peerSeconds);
        report.add("times_peer", *batch.peerSeconds / batch.seconds);
    }
}

void requireMatch(const InferenceSpeed& speed, Report& report) {
    if (!speed.resultsMatch) {
        report.fail(fmt::format("{}: the results differ from the reference's by {:.3g} of their scale",
                                speed.model, speed.error));
    }
}

/// The rates at the top are those of the first network, as without --suite.
Report suiteReport(const std::vector<InferenceSpeed>& all, inference::Precision precision) {
    const InferenceSpeed& first = all.front();
    Report report;
    report.add("backend", backendName(first.backend)).add("device", first.device);
    report.add("precision", precisionName(precision));
    report.add("results_match", std::ranges::all_of(all, &InferenceSpeed::resultsMatch));
    report.add("items_per_s", static_cast<double>(first.batches.front().rows) / first.batches.front().seconds);
    report.add("baseline", "the reference on one thread").add("baseline_items_per_s", first.baselineRowsPerS);
    report.add("slowest_cold_load_ms", 1e3 * std::ranges::max(all, {}, &InferenceSpeed::coldSeconds).coldSeconds);
    Report::Rows rows;
    std::vector<double> ratios;
    for (const InferenceSpeed& speed : all) {
        for (const BatchSpeed& batch : speed.batches) {
            Report& row = rows.emplace_back().add("model", speed.model).add("passes", speed.passes);
            describeBatch(batch, row.add("cold_load_ms", 1e3 * speed.coldSeconds).add("worst_error", speed.error));
            if (batch.peerSeconds) {
                ratios.push_back(*batch.peerSeconds / batch.seconds);
            }
        }
        requireMatch(speed, report);
    }
    if (!ratios.empty()) {
        double mean = 1;
        for (const double ratio : ratios) {
            mean *= std::pow(ratio, 1 / static_cast<double>(ratios.size()));
        }
        report.add("least_times_peer", std::ranges::min(ratios)).add("mean_times_peer", mean);
    }
    report.addRows("cases", rows);
    return report;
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
    const Settings& settings = request.settings;
    const InferenceCase wanted{request.text("MODEL"), request.count("--rows"), request.seconds,
                               request.text("--peer")};
    if (request.has("--suite")) {
        return suiteReport(measureInferenceSuite(settings.infer.precision, settings.seed, request.backend, wanted),
                           settings.infer.precision);
    }
    const InferenceSpeed speed =
        measureInference(settings.infer.precision, settings.seed, request.backend, wanted);
    Report report;
    report.add("backend", backendName(speed.backend)).add("device", speed.device).add("model", speed.model);
    report.add("precision", precisionName(settings.infer.precision)).add("passes", speed.passes);
    report.add("scratch_bytes", speed.scratchBytes);
    report.add("cold_load_ms", 1e3 * speed.coldSeconds).add("cached_load_ms", 1e3 * speed.cachedSeconds);
    report.add("results_match", speed.resultsMatch).add("worst_error", speed.error);
    describeBatch(speed.batches.front(), report);
    report.add("baseline", "the reference on one thread").add("baseline_items_per_s", speed.baselineRowsPerS);
    if (speed.limitRowsPerS) {
        report.add("limit", "only reading the inputs").add("limit_items_per_s", speed.limitRowsPerS);
    }
    Report::Rows rows;
    for (const BatchSpeed& batch : speed.batches) {
        describeBatch(batch, rows.emplace_back());
    }
    report.addRows("batches", rows);
    requireMatch(speed, report);
    return report;
}

}  // namespace beambench::bench
