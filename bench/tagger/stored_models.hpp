#pragma once

// The pile-up networks that the database keeps. Each function throws InputError.

#include "bench/calibration/calibration.hpp"
#include "bench/report/report.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct ModelImport {
    std::string file;       ///< an ONNX file
    bool emulated = false;  ///< for emulated data, and not for real data
    Provenance provenance;
};

/// Checks that the model has the tagger's input and output, and stores it.
[[nodiscard]] Report addModel(const ModelImport& request, const Settings::Calib& calib, db::Database& database);
[[nodiscard]] Report listModels(db::Database& database);
/// The id 0 stands for the built-in model.
[[nodiscard]] Report exportModel(std::int64_t id, const std::filesystem::path& out, db::Existing existing,
                                 db::Database& database);

}  // namespace beambench::bench
