#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace beambench::bench {

/// A folder of shipped files that users may read and copy: that of an installed program, or of its sources. Throws
/// InputError if there is none.
[[nodiscard]] std::filesystem::path resourceFolder(std::string_view name);

/// In the order of their names. Throws InputError.
[[nodiscard]] std::vector<std::filesystem::path> tomlFilesIn(const std::filesystem::path& folder);

}  // namespace beambench::bench
