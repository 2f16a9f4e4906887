#include "bench/support/cluster.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "beambench/errors.hpp"
#include "bench/support/log.hpp"
#include "drivers/module.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): nothing sets the environment
/// The number of processes that the launcher says it has started. The launchers are Open MPI's, those that speak
/// PMI (such as MPICH's), and Slurm's with PMIx. One may run inside another's job, so the order matters.
long launchedProcesses() {
    const char* slurm = std::getenv("PMIX_RANK") != nullptr ? std::getenv("SLURM_STEP_NUM_TASKS") : nullptr;
    for (const char* count :
         std::array<const char*, 3>{std::getenv("OMPI_COMM_WORLD_SIZE"), std::getenv("PMI_SIZE"), slurm}) {
        if (count != nullptr) {
            return std::strtol(count, nullptr, 10);
        }
    }
    return 1;
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace

std::unique_ptr<Cluster> joinCluster() {
    const long launched = launchedProcesses();
    if (launched <= 1) {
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
    std::unique_ptr<Cluster> cluster(reinterpret_cast<Cluster* (*)()>(entry.address)());
    // Under a launcher that Open MPI does not understand, each process is alone, and would do all the work.
    if (const int joined = cluster->size(); joined != launched) {
        cluster.reset();
        throw InputError(fmt::format(
            "the launcher started {} processes, but Open MPI sees {} in this job: start it with Open MPI's own "
            "mpirun (mpirun.openmpi on Debian), or with srun --mpi=pmix",
            launched, joined));
    }
    if (cluster->rank() != 0) {
        logAs(fmt::format("rank {}: ", cluster->rank()));
    }
    cuda::setTurnOnHost(cluster->rankOnHost());
    return cluster;
}

}  // namespace beambench::bench
