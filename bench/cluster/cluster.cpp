#include "bench/cluster/cluster.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "beambench/errors.hpp"

namespace beambench::bench {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): nothing sets the environment, and glibc keeps dlerror for each thread
bool isAboveOne(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && std::strtol(value, nullptr, 10) > 1;
}

bool isOneOfSeveral() {
    return isAboveOne("OMPI_COMM_WORLD_SIZE") || isAboveOne("PMI_SIZE") ||
           (std::getenv("PMIX_RANK") != nullptr && isAboveOne("SLURM_STEP_NUM_TASKS"));
}

}  // namespace

std::unique_ptr<Cluster> joinCluster() {
    if (!isOneOfSeveral()) {
        return nullptr;
    }
    std::error_code error;
    const std::filesystem::path file =
        std::filesystem::read_symlink("/proc/self/exe", error).replace_filename("libbeambench_mpi.so");
    if (!std::filesystem::exists(file, error)) {
        throw InputError("this build has no MPI: install libopenmpi-dev and build again, or run one process");
    }
    // Open MPI's own plugins need its symbols.
    void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
    void* entry = module != nullptr ? dlsym(module, "beambenchJoinCluster") : nullptr;
    if (entry == nullptr) {
        throw InputError(std::string("MPI cannot be loaded: ") + dlerror());
    }
    return std::unique_ptr<Cluster>(reinterpret_cast<Cluster* (*)()>(entry)());
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace beambench::bench
