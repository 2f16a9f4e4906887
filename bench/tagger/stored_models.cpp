#include "bench/tagger/stored_models.hpp"

#include "bench/tagger/island_features.hpp"
#include "bench/tagger/models.hpp"
#include "bench/tagger/tagger.hpp"
#include "db/model_file.hpp"

namespace beambench::bench {

Report addModel(const ModelImport& request, const Settings::Calib& calib, db::Database& database) {
    const std::string onnx = db::readModelFile(request.file);
    requirePorts(inference::Model(onnx, request.file, std::array{kIslandFeatures}), request.file, kIslandFeatures,
                 1);
    const db::CalibrationSet set = beginSet("", calib, request.provenance, request.emulated, 0);

    const std::int64_t id = db::Models(database).add({.role = std::string(kPileupRole),
                                                      .file = std::filesystem::path(request.file).filename(),
                                                      .tag = set.tag,
                                                      .author = set.author,
                                                      .comment = set.comment,
                                                      .emulated = set.emulated,
                                                      .validFrom = set.validFrom,
                                                      .validUntil = set.validUntil},
                                                     onnx);
    Report report;
    report.add("model", id).add("role", kPileupRole).add("emulated", set.emulated);
    report.add("valid_from", set.validFrom).add("valid_until", set.validUntil);
    return report;
}

Report listModels(db::Database& database) {
    Report::Rows rows;
    for (const db::ModelEntry& entry : db::Models(database).all()) {
        Report& row = rows.emplace_back();
        row.add("model", entry.id).add("role", entry.role).add("file", entry.file).add("tag", entry.tag);
        row.add("emulated", entry.emulated)
            .add("valid_from", entry.validFrom)
            .add("valid_until", entry.validUntil);
        row.add("author", entry.author).add("comment", entry.comment);
    }
    return Report().addRows("models", rows);
}

Report exportModel(std::int64_t id, const std::filesystem::path& out, db::Existing existing,
                   db::Database& database) {
    const std::string onnx = id == db::kBuiltinModel ? std::string(pileupOnnx()) : db::Models(database).onnxOf(id);
    db::writeText(out, existing, onnx);
    return Report().add("file", out.string()).add("model", id);
}

}  // namespace beambench::bench
