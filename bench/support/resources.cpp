#include "bench/support/resources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "drivers/module.hpp"

namespace beambench::bench {

namespace fs = std::filesystem;

fs::path resourceFolder(std::string_view name) {
    const fs::path shipped = OwnFile::find().prefix() / "share/beambench";
    if (std::error_code absent; !fs::is_directory(shipped / name, absent)) {
        throw InputError(
            fmt::format("the shipped {} are not in {}: install beambench again, or name them by their path", name,
                        shipped.string()));
    }
    return shipped / name;
}

std::vector<fs::path> tomlFilesIn(const fs::path& folder) {
    std::error_code error;
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (entry.path().extension() == ".toml" && !entry.path().filename().string().starts_with('.')) {
            files.push_back(entry.path());
        }
    }
    if (error) {
        throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
    }
    std::ranges::sort(files);
    return files;
}

}  // namespace beambench::bench
