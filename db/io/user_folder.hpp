#pragma once

#include <filesystem>

namespace beambench::db {

/// The folder beambench/ in the folder that an XDG variable names, or else in `underHome` below the home folder.
/// Empty if neither variable is set.
[[nodiscard]] std::filesystem::path userFolder(const char* xdgVariable, const char* underHome);

}  // namespace beambench::db
