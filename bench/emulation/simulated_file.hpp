#pragma once

#include "bench/report/report.hpp"
#include "bench/settings/settings.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

/// Writes emulated fills in the format that the name's ending stands for. The settings must have their seed.
[[nodiscard]] Report simulateToFile(const std::filesystem::path& out, db::Existing existing,
                                    const Settings& settings, std::uint64_t fills);

}  // namespace beambench::bench
