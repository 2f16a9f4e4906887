#include <fmt/core.h>

#include "bench/workloads/inference/speed.hpp"
#include "bench/workloads/inference/workload.hpp"

namespace beambench::bench {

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
