#pragma once

#include <filesystem>
#include <vector>

#include "bench/report/finding.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// Looks at the machine, and at the crate if the settings name one. It changes no register and makes no file.
[[nodiscard]] std::vector<Finding> examine(const Settings& settings, const std::filesystem::path& out,
                                           const std::filesystem::path& database);

}  // namespace beambench::bench
