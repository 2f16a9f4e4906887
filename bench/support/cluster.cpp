#include "bench/support/cluster.hpp"

#include <cstdlib>
#include <filesystem>

#include "beambench/errors.hpp"
#include "drivers/module.hpp"

namespace beambench::bench {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): nothing sets the environment
bool isAboveOne(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && std::strtol(value, nullptr, 10) > 1;
}

bool isOneOfSeveral() {
    return isAboveOne("OMPI_COMM_WORLD_SIZE") || isAboveOne("PMI_SIZE") ||
           (std::getenv("PMIX_RANK") != nullptr && isAboveOne("SLURM_STEP_NUM_TASKS"));
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

std::unique_ptr<Cluster> joinCluster() {
    if (!isOneOfSeveral()) {
        return nullptr;
    }
    const std::filesystem::path file = findModule("libbeambench_mpi.so");
    if (file.empty()) {
        throw InputError(
            "this build has no MPI: install the package beambench-mpi, or libopenmpi-dev and build again; or run "
            "one process");
    }
    // RTLD_GLOBAL, because Open MPI's own plugins need its symbols.
    const ModuleEntry entry = loadModule(file, "beambenchJoinCluster", RTLD_GLOBAL);
    if (entry.address == nullptr) {
        throw InputError("MPI cannot be loaded: " + entry.error);
    }
    return std::unique_ptr<Cluster>(reinterpret_cast<Cluster* (*)()>(entry.address)());
}

}  // namespace beambench::bench
