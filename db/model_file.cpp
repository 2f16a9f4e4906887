#include "db/model_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "db/io/output_file.hpp"
#include "db/io/user_folder.hpp"

namespace beambench::db {

namespace fs = std::filesystem;

std::string readModelFile(const fs::path& path) {
    return inference::embedWeights(
        readText(path, inference::kMaxModelBytes), path.string(), [&](const std::string& location) {
            const fs::path beside(location);
            if (beside.has_root_path() || std::ranges::count(beside, fs::path("..")) > 0) {
                throw InputError(fmt::format("{}: takes weights from '{}', which is outside its folder",
                                             path.string(), location));
            }
            return readText(path.parent_path() / beside, inference::kMaxModelBytes);
        });
}

KernelFolder::KernelFolder() {
    if (const fs::path cache = userFolder("XDG_CACHE_HOME", ".cache"); !cache.empty()) {
        folder_ = cache / "kernels";
    }
}

std::optional<std::string> KernelFolder::find(const std::string& key) {
    try {
        return folder_.empty() ? std::nullopt : std::optional(readText(folder_ / key, inference::kMaxModelBytes));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

void KernelFolder::keep(const std::string& key, std::string_view entry) {
    try {
        if (!folder_.empty()) {
            writeText(folder_ / key, Existing::Update, entry);
        }
    } catch (const std::runtime_error&) {
        folder_.clear();
    }
}

}  // namespace beambench::db
