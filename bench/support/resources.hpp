#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace beambench::bench {

/// A folder of the files that come with beambench, such as "procedures". It is in share/beambench of the
/// installation, of the build folder or of the Python package. Throws InputError if it is missing.
[[nodiscard]] std::filesystem::path resourceFolder(std::string_view name);

/// The folder's .toml files, sorted by name. Throws InputError.
[[nodiscard]] std::vector<std::filesystem::path> tomlFilesIn(const std::filesystem::path& folder);

}  // namespace beambench::bench
