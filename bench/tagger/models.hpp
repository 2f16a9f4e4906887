#pragma once

// The networks that the bench ships. tools/train_models.py trains both.

#include <string>
#include <string_view>

#include "beambench/inference.hpp"

namespace beambench::bench {

[[nodiscard]] std::string_view pileupOnnx();
[[nodiscard]] std::string_view tpcOnnx();

/// The model in that file or, if none is named, the built-in one. Throws InputError.
[[nodiscard]] inference::Model modelOr(const std::string& file, std::string_view builtin);

}  // namespace beambench::bench
