#pragma once

// Where the programs keep what the user has not named a place for.

#include <filesystem>

namespace beambench::bench {

/// In the XDG configuration folder, whether it exists or not. Empty for a user without a home.
[[nodiscard]] std::filesystem::path usualSettingsFile();
/// `named`, or else the usual one if it exists.
[[nodiscard]] std::filesystem::path settingsFileFor(const std::filesystem::path& named);
/// `named`, or else the one in the XDG data folder. Throws InputError.
[[nodiscard]] std::filesystem::path runFolderFor(const std::filesystem::path& named);

}  // namespace beambench::bench
