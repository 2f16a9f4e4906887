#pragma once

// `inspect` of an ONNX model.

#include <filesystem>

#include "bench/report/report.hpp"

namespace beambench::bench {

/// ONNX has no magic number, so this goes by the file's name.
[[nodiscard]] bool isModelFile(const std::filesystem::path& file);

/// The report fails if the model cannot be run. Throws InputError if the file is no model.
[[nodiscard]] Report inspectModel(const std::filesystem::path& file);

}  // namespace beambench::bench
