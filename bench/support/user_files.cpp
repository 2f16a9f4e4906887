#include "bench/support/user_files.hpp"

#include "beambench/errors.hpp"
#include "db/io/user_folder.hpp"

namespace beambench::bench {

std::filesystem::path usualSettingsFile() {
    const std::filesystem::path folder = db::userFolder("XDG_CONFIG_HOME", ".config");
    return folder.empty() ? folder : folder / "settings.toml";
}

std::filesystem::path settingsFileFor(const std::filesystem::path& named) {
    std::error_code absent;
    return named.empty() && std::filesystem::exists(usualSettingsFile(), absent) ? usualSettingsFile() : named;
}

std::filesystem::path runFolderFor(const std::filesystem::path& named) {
    if (!named.empty()) {
        return named;
    }
    const std::filesystem::path folder = db::userFolder("XDG_DATA_HOME", ".local/share");
    return folder.empty() ? throw InputError("neither XDG_DATA_HOME nor HOME is set: name a folder with --out")
                          : folder / "runs";
}

}  // namespace beambench::bench
