#pragma once

// What needs XRT or MPI is in modules of its own, so that the programs start without those libraries.

#include <dlfcn.h>

#include <filesystem>
#include <string>

namespace beambench {

/// Beside the program in a build, or in lib/beambench once installed. Empty if it is in neither.
inline std::filesystem::path findModule(const char* name) {
    std::error_code absent;
    const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe", absent).parent_path();
    for (const std::filesystem::path& folder : {bin, bin.parent_path() / "lib/beambench"}) {
        if (std::filesystem::exists(folder / name, absent)) {
            return folder / name;
        }
    }
    return {};
}

struct ModuleEntry {
    void* address = nullptr;
    std::string error;  ///< if it is null
};

/// A module is never unloaded: what it makes and throws outlives the call.
inline ModuleEntry loadModule(const std::filesystem::path& file, const char* entry, int flags = RTLD_LOCAL) {
    void* module = dlopen(file.c_str(), RTLD_NOW | flags);
    void* address = module != nullptr ? dlsym(module, entry) : nullptr;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread
    return {address, address == nullptr ? dlerror() : ""};
}

}  // namespace beambench
