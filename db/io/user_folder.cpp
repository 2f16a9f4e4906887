#include "db/io/user_folder.hpp"

#include <cstdlib>

namespace beambench::db {

std::filesystem::path userFolder(const char* xdgVariable, const char* underHome) {
    // NOLINTBEGIN(concurrency-mt-unsafe): nothing here changes the environment
    const char* named = std::getenv(xdgVariable);
    const char* home = std::getenv("HOME");
    // NOLINTEND(concurrency-mt-unsafe)
    if (named != nullptr && *named == '/') {
        return std::filesystem::path(named) / "beambench";
    }
    if (home == nullptr || *home == '\0') {
        return {};
    }
    return std::filesystem::path(home) / underHome / "beambench";
}

}  // namespace beambench::db
