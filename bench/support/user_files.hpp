#pragma once

// The default places of the user's files.

#include <filesystem>

namespace beambench::bench {

/// The default settings file in the XDG configuration folder, whether it exists or not. Empty for a user without a
/// home.
[[nodiscard]] std::filesystem::path usualSettingsFile();
/// Returns `named`, or else the default settings file if it exists.
[[nodiscard]] std::filesystem::path settingsFileFor(const std::filesystem::path& named);
/// Returns `named`, or else the run folder in the XDG data folder. Throws InputError.
[[nodiscard]] std::filesystem::path runFolderFor(const std::filesystem::path& named);

}  // namespace beambench::bench
