#include <algorithm>
#include <array>

#include "engine/amplitude/backends.hpp"
#include "engine/amplitude/cuda/kernels.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::amplitude {
namespace {

using cuda::check;

/// The number of events in one kernel launch. Events from host memory go in smaller pieces, so that copies and
/// kernels overlap.
constexpr std::size_t kResidentPiece = std::size_t{1} << 21;
constexpr std::size_t kCopiedPiece = std::size_t{1} << 17;

Buffer planOnDevice(Process process) {
    return cuda::copyToDevice(std::as_bytes(std::span(&planOf(gluonsOf(process)), 1)));
}

struct Lane {
    explicit Lane(Process process)
        : momenta(cuda::allocateDevice(kCopiedPiece * particlesOf(process) * sizeof(Momentum))) {}

    Buffer momenta;
    Buffer alphaS = cuda::allocateDevice(kCopiedPiece * sizeof(double));
    Buffer me2 = cuda::allocateDevice(kCopiedPiece * sizeof(double));
    Buffer unstable = cuda::allocateDevice(kResidentPiece * sizeof(unsigned));
    Buffer counters = cuda::allocateDevice(sizeof(gpu::Counters));
    Buffer counted = cuda::allocatePinned(sizeof(gpu::Counters));
    cuda::Stream stream = cuda::makeStream();
};

class CudaEngine final : public Engine {
public:
    explicit CudaEngine(const Config& config)
        : config_(config), lanes_{Lane(config.process), Lane(config.process), Lane(config.process)} {}

    [[nodiscard]] Backend backend() const override { return Backend::Cuda; }
    [[nodiscard]] std::string device() const override { return cuda::gpuName(); }

    Tally evaluate(const Events& events, std::span<double> me2) override {
        checkSizes(config_.process, events, me2.size());
        const std::size_t size = events.onDevice ? kResidentPiece : kCopiedPiece;
        const std::size_t pieces = (me2.size() + size - 1) / size;
        const std::span used = std::span(lanes_).first(std::min(pieces, lanes_.size()));
        for (Lane& lane : used) {
            check(cudaMemsetAsync(lane.counters.as<void>(), 0, sizeof(gpu::Counters), lane.stream.get()),
                  "clearing the counters");
        }
        for (std::size_t piece = 0; piece < pieces; ++piece) {
            const std::size_t first = piece * size;
            const std::size_t count = std::min(size, me2.size() - first);
            enqueue(used[piece % used.size()], slice(config_.process, events, first, count),
                    me2.subspan(first, count));
        }
        for (Lane& lane : used) {
            copy(lane, lane.counted.as<void>(), lane.counters.as<void>(), sizeof(gpu::Counters));
        }
        Tally tally;
        for (Lane& lane : used) {
            check(cudaStreamSynchronize(lane.stream.get()), "computing matrix elements");
            tally += {lane.counted.as<gpu::Counters>()->redone, lane.counted.as<gpu::Counters>()->invalid};
        }
        return tally;
    }

private:
    static void copy(Lane& lane, void* to, const void* from, std::size_t bytes) {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, lane.stream.get()),
              "copying events or their results");
    }

    void enqueue(Lane& lane, const Events& events, std::span<double> me2) {
        gpu::Task task{model_,
                       plan_.as<Plan>(),
                       {&events.momenta.data()->e, 4 * particlesOf(config_.process), 4, 1, events.alphaS.data()},
                       me2.data(),
                       static_cast<unsigned>(me2.size()),
                       lane.unstable.as<unsigned>(),
                       lane.counters.as<gpu::Counters>()};
        if (!events.onDevice) {
            copy(lane, lane.momenta.as<void>(), events.momenta.data(), events.momenta.size_bytes());
            copy(lane, lane.alphaS.as<void>(), events.alphaS.data(), events.alphaS.size_bytes());
            task.events.momenta = lane.momenta.as<double>();
            task.events.alphaS = lane.alphaS.as<double>();
            task.me2 = lane.me2.as<double>();
        }
        gpu::launchEvaluate(config_.process, config_.precision, task, lane.stream.get());
        if (!events.onDevice) {
            copy(lane, me2.data(), task.me2, me2.size_bytes());
        }
    }

    Config config_;
    Model model_ = modelOf(config_);
    Buffer plan_ = planOnDevice(config_.process);
    std::array<Lane, 3> lanes_;
};

}  // namespace

std::unique_ptr<Engine> makeCudaEngine(const Config& config) {
    return std::make_unique<CudaEngine>(config);
}

QueueOnDevice makeQueueOnDevice(Process process) {
    const auto plan = std::make_shared<Buffer>(planOnDevice(process));
    const auto counters = std::make_shared<Buffer>(cuda::allocateDevice(sizeof(gpu::Counters)));
    // The caller's streams need not wait for the default stream, in which these two were filled.
    cuda::awaitDefaultStream();
    return [=](const Config& config, const StridedEvents& events, std::span<double> me2, void* stream) {
        for (std::size_t first = 0; first < me2.size(); first += kResidentPiece) {
            const auto count = static_cast<unsigned>(std::min(kResidentPiece, me2.size() - first));
            gpu::launchEvaluate(process, Precision::F64,
                                {modelOf(config), plan->as<Plan>(), events.from(first), me2.data() + first, count,
                                 nullptr, counters->as<gpu::Counters>()},
                                static_cast<cudaStream_t>(stream));
        }
    };
}

void generateOnDevice(const Source& source, std::uint64_t first, const Points& points) {
    if (!points.alphaS.empty()) {
        gpu::launchGenerate(source, first, points, cudaStreamPerThread);
        check(cudaStreamSynchronize(cudaStreamPerThread), "making phase space");
    }
}

}  // namespace beambench::amplitude
