#pragma once

// Finds the files that are installed with beambench, and loads its modules. The code that needs XRT or MPI is in
// modules, so that the programs start without those libraries.

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <string>

namespace beambench {

/// The program or shared library that this code is linked into.
struct OwnFile {
    std::filesystem::path path;
    bool isLibrary = false;  ///< another program, such as Python, has loaded it

    static OwnFile find() {
        Dl_info info{};
        void* entry = nullptr;
        const bool found = dladdr1("any constant of ours", &info, &entry, RTLD_DL_LINKMAP) != 0;
        // The loader has no name for the program itself, and dli_fname is then only argv[0].
        const std::string name = found ? static_cast<const link_map*>(entry)->l_name : "";
        std::error_code absent;
        return {std::filesystem::weakly_canonical(name.empty() ? "/proc/self/exe" : name, absent), !name.empty()};
    }

    /// The folder that holds our lib/ and share/. A program is in its bin/, and a library in the folder itself.
    [[nodiscard]] std::filesystem::path prefix() const {
        return isLibrary ? path.parent_path() : path.parent_path().parent_path();
    }
};

/// A module is beside the programs in a build folder, and in lib/beambench once installed. Returns an empty path
/// if it is in neither.
inline std::filesystem::path findModule(const char* name) {
    const OwnFile own = OwnFile::find();
    for (const std::filesystem::path& folder : {own.path.parent_path(), own.prefix() / "lib/beambench"}) {
        if (std::error_code absent; std::filesystem::exists(folder / name, absent)) {
            return folder / name;
        }
    }
    return {};
}

struct ModuleEntry {
    void* address = nullptr;
    std::string error;  ///< why `address` is null
};

/// Loads a module and looks up one symbol. A module is never unloaded, since the objects and exceptions that it
/// makes outlive the call.
inline ModuleEntry loadModule(const std::filesystem::path& file, const char* entry, int flags = RTLD_LOCAL) {
    void* module = dlopen(file.c_str(), RTLD_NOW | flags);
    void* address = module != nullptr ? dlsym(module, entry) : nullptr;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the error for each thread
    return {address, address == nullptr ? dlerror() : ""};
}

}  // namespace beambench
