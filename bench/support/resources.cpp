#include "bench/support/resources.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"

namespace beambench::bench {

namespace fs = std::filesystem;

fs::path resourceFolder(std::string_view name) {
    std::error_code absent;
    const fs::path prefix = fs::read_symlink("/proc/self/exe", absent).parent_path().parent_path();
    for (const fs::path& root :
         {prefix / "share/beambench", prefix.parent_path() / "resources", fs::path(BEAMBENCH_RESOURCES)}) {
        if (fs::is_directory(root / name, absent)) {
            return root / name;
        }
    }
    throw InputError(fmt::format("the shipped {} are not in {}: name them by their path", name,
                                 (prefix / "share/beambench").string()));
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
