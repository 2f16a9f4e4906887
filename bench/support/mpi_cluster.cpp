// This is the module libbeambench_mpi.so, so that the programs also start where there is no MPI. By MPI's default,
// an error ends the whole job.

#include <mpi.h>

#include <chrono>
#include <cstdlib>
#include <exception>
#include <thread>

#include "bench/support/cluster.hpp"

namespace {

/// It runs at exit, because by then the error has been printed and the exit status is known.
void abortJob(int status, void* /*unused*/) {
    MPI_Abort(MPI_COMM_WORLD, status != 0 ? status : EXIT_FAILURE);
}

class MpiCluster final : public beambench::bench::Cluster {
public:
    MpiCluster() {
        int given = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &given);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm host = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &host);
        MPI_Comm_rank(host, &rankOnHost_);
        MPI_Comm_free(&host);
    }
    MpiCluster(const MpiCluster&) = delete;
    MpiCluster& operator=(const MpiCluster&) = delete;
    ~MpiCluster() override {
        if (std::uncaught_exceptions() > 0) {
            on_exit(abortJob, nullptr);
        } else {
            MPI_Finalize();
        }
    }

    [[nodiscard]] int rank() const override { return rank_; }
    [[nodiscard]] int size() const override { return size_; }
    [[nodiscard]] int rankOnHost() const override { return rankOnHost_; }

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
    int rankOnHost_ = 0;
};

}  // namespace

extern "C" beambench::bench::Cluster* beambenchJoinCluster() {
    return new MpiCluster;
}
