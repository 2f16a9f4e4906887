#pragma once

#include <filesystem>

namespace beambench::db {

/// beambench's folder in the one that an XDG variable names, or else in `underHome`. Empty if there is neither.
[[nodiscard]] std::filesystem::path userFolder(const char* xdgVariable, const char* underHome);

}  // namespace beambench::db
