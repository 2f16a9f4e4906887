// This is the module libbeambench_mpi.so, so that the programs also start where there is no MPI. By MPI's default,
// an error ends the whole job.

#include <mpi.h>

#include <chrono>
#include <thread>

#include "bench/support/cluster.hpp"

namespace {

class MpiCluster final : public beambench::bench::Cluster {
public:
    MpiCluster() {
        int given = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &given);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
    }
    MpiCluster(const MpiCluster&) = delete;
    MpiCluster& operator=(const MpiCluster&) = delete;
    ~MpiCluster() override { MPI_Finalize(); }

    [[nodiscard]] int rank() const override { return rank_; }
    [[nodiscard]] int size() const override { return size_; }

    void send(int to, std::string_view bytes) override {
        MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_CHAR, to, 0, MPI_COMM_WORLD);
    }

    [[nodiscard]] std::string receive(int from) override {
        MPI_Status status{};
        // MPI's own wait would keep a core busy.
        for (int there = 0; MPI_Iprobe(from, 0, MPI_COMM_WORLD, &there, &status) == MPI_SUCCESS && there == 0;) {
            std::this_thread::sleep_for(std::chrono::microseconds(200));
        }
        int count = 0;
        MPI_Get_count(&status, MPI_CHAR, &count);
        std::string bytes(static_cast<std::size_t>(count), '\0');
        MPI_Recv(bytes.data(), count, MPI_CHAR, from, 0, MPI_COMM_WORLD, &status);
        return bytes;
    }

private:
    int rank_ = 0;
    int size_ = 1;
};

}  // namespace

extern "C" beambench::bench::Cluster* beambenchJoinCluster() {
    return new MpiCluster;
}
