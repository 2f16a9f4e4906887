#include <fmt/core.h>

#include "bench/cli/commands.hpp"
#include "bench/cli/report.hpp"
#include "bench/support/log.hpp"
#include "bench/tagger/island_features.hpp"
#include "bench/tagger/models.hpp"
#include "bench/tagger/tagger.hpp"
#include "bench/workloads/inference/infer_file.hpp"
#include "bench/workloads/inference/speed.hpp"
#include "bench/workloads/inference/studies.hpp"
#include "db/array_file.hpp"
#include "db/model_file.hpp"

namespace beambench::cli {
namespace {

void save(const bench::TrainingSample& sample, const Options& options, Report& report) {
    if (options.out.empty()) {
        return;
    }
    const std::uint64_t rows = sample.features.size() / sample.inputs;
    const auto write = [&](const char* name, std::uint64_t columns, const std::vector<float>& numbers) {
        const std::filesystem::path file = std::filesystem::path(options.out) / name;
        db::ArrayWriter writer(file, options.existing(), std::array{rows, columns});
        writer.write(numbers);
        writer.commit();
        return file.string();
    };
    report.add("files", std::vector{write("features.npy", sample.inputs, sample.features),
                                    write("truth.npy", sample.outputs, sample.truth)});
}

}  // namespace

int infer(const Options& options) {
    const inference::Precision precision = options.settings().infer.precision;
    const bench::Inferred done = bench::inferFile({options.input,
                                                   {options.inputs.begin(), options.inputs.end()},
                                                   options.out,
                                                   options.existing(),
                                                   precision,
                                                   parseBackend(options.backend)});
    Report report;
    report.add("file", done.files.front()).add("files", done.files).add("outputs", done.outputs);
    report.add("backend", backendName(done.backend)).add("device", done.device);
    report.add("precision", precisionName(precision)).add("passes", done.passes);
    report.add("rows", done.rows).add("invalid", done.invalid).print(options.json);
    if (done.invalid > 0) {
        bench::logError(fmt::format("{}: {} rows give results that are not finite; the first is row {}, from 0",
                                    options.inputs.front(), done.invalid, done.firstInvalid));
    }
    return done.invalid == 0 ? kDone : kFailed;
}

int studyPileup(const Options& options) {
    const bench::Settings settings = options.standardSettings();
    db::Database database(options.database);
    bench::TrainingSample sample;
    const bench::PileupStudy study = bench::studyPileup(
        settings, constantsFor(settings, emulatedDetector(settings), &database), parseBackend(options.backend),
        options.input, options.fills.value_or(100), options.out.empty() ? nullptr : &sample);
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
    save(sample, options, report);
    report.print(options.json);
    return kDone;
}

int studyTpc(const Options& options) {
    const bench::Settings settings = options.standardSettings();
    const std::uint64_t clusters = options.events.value_or(20000);
    bench::TrainingSample sample;
    const bench::TpcStudy study = bench::studyTpc(settings, parseBackend(options.backend), options.input, clusters,
                                                  options.out.empty() ? nullptr : &sample);
    Report::Rows rows;
    for (std::size_t i = 0; i < study.network.size(); ++i) {
        rows.emplace_back()
            .add("output", bench::TpcClusters::kOutputs.at(i))
            .add("network_rms", study.network.at(i).rms())
            .add("centroid_rms", study.centroid.at(i).rms());
    }
    Report report;
    report.add("device", study.device).add("seed", settings.seed).add("clusters", clusters);
    save(sample, options, report);
    report.addRows("outputs", rows).print(options.json);
    return kDone;
}

int addModel(const Options& options) {
    const std::string onnx = db::readModelFile(options.input);
    bench::requirePorts(inference::Model(onnx, options.input, std::array{bench::kIslandFeatures}), options.input,
                        bench::kIslandFeatures, 1);
    const db::CalibrationSet set =
        bench::beginSet("", options.settings(), options.provenance, options.emulated, 0);
    db::Database database(options.database);
    const std::int64_t id = db::Models(database).add({.role = std::string(bench::kPileupRole),
                                                      .file = std::filesystem::path(options.input).filename(),
                                                      .tag = set.tag,
                                                      .author = set.author,
                                                      .comment = set.comment,
                                                      .emulated = set.emulated,
                                                      .validFrom = set.validFrom,
                                                      .validUntil = set.validUntil},
                                                     onnx);
    Report report;
    report.add("model", id).add("role", bench::kPileupRole).add("emulated", set.emulated);
    report.add("valid_from", set.validFrom).add("valid_until", set.validUntil).print(options.json);
    return kDone;
}

int listModels(const Options& options) {
    db::Database database(options.database);
    Report::Rows rows;
    for (const db::ModelEntry& entry : db::Models(database).all()) {
        Report& row = rows.emplace_back();
        row.add("model", entry.id).add("role", entry.role).add("file", entry.file).add("tag", entry.tag);
        row.add("emulated", entry.emulated)
            .add("valid_from", entry.validFrom)
            .add("valid_until", entry.validUntil);
        row.add("author", entry.author).add("comment", entry.comment);
    }
    Report().addRows("models", rows).print(options.json);
    return kDone;
}

int exportModel(const Options& options) {
    db::Database database(options.database);
    const std::int64_t id = options.sets.front();
    const std::string onnx =
        id == db::kBuiltinModel ? std::string(bench::pileupOnnx()) : db::Models(database).onnxOf(id);
    db::writeText(options.out, options.existing(), onnx);
    Report().add("file", options.out).add("model", id).print(options.json);
    return kDone;
}

}  // namespace beambench::cli
