#pragma once

#include <memory>
#include <string>

namespace beambench::bench {

/// The processes of a job under mpirun or srun. Rank 0 leads.
class Cluster {
public:
    Cluster() = default;
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    /// Waits for the other processes to end too. If an exception destroys the cluster, they may be waiting for a
    /// message that will never come. Then it does not wait, and this process ends the whole job when it exits.
    virtual ~Cluster() = default;

    [[nodiscard]] virtual int rank() const = 0;
    [[nodiscard]] virtual int size() const = 0;
    /// This process's number among the job's processes on the same host, from 0.
    [[nodiscard]] virtual int rankOnHost() const = 0;
    /// A message may have up to 2 GiB. Both calls block until it has been handed over.
    virtual void send(int to, std::string_view bytes) = 0;
    [[nodiscard]] virtual std::string receive(int from) = 0;
};

/// Returns null unless this process is one of several in such a job. Throws InputError if it is, but the build has
/// no MPI, or Open MPI cannot work with the job's launcher.
[[nodiscard]] std::unique_ptr<Cluster> joinCluster();

}  // namespace beambench::bench
