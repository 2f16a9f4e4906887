// One thread for each event, with all its currents in registers.

#include <algorithm>

#include "engine/amplitude/cuda/kernels.hpp"
#include "engine/amplitude/phase_space.hpp"
#include "engine/amplitude/recursion.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::amplitude::gpu {
namespace {

constexpr unsigned kThreads = 128;

template <class Number, unsigned Gluons>
__global__ void __launch_bounds__(kThreads, 1) evaluate(const Task task, const bool redo) {
    constexpr std::size_t kParticles = Gluons + 2;
    const unsigned count = redo ? task.counters->unstable : task.count;
    const unsigned thread = (blockIdx.x * kThreads) + threadIdx.x;
    if (redo && thread == 0) {
        task.counters->redone += count;
    }
    for (unsigned turn = thread; turn < count; turn += gridDim.x * kThreads) {
        const unsigned index = redo ? task.unstable[turn] : turn;
        const Momentum* event = task.momenta + (index * kParticles);
        std::array<Cartesian<double>, kParticles> own;
        unrolled<kParticles>([&](auto p) { own[p] = {event[p].e, event[p].x, event[p].y, event[p].z}; });
        const double faults = faultsOf<OneLane<Number>>(own, task.model.topMassSquared);
        const Square<Number> square = squareOf<OneLane<Number>, Gluons, true>(own, task.model);
        if constexpr (std::is_same_v<Number, float>) {
            if (!isStable(square.sum, square.condition)) {
                task.unstable[atomicAdd(&task.counters->unstable, 1U)] = index;
                continue;
            }
        }
        const double result =
            resultOf<Gluons>(square.sum, square.condition, faults, event, task.alphaS[index], task.model);
        task.me2[index] = result;
        if (std::isnan(result)) {
            atomicAdd(&task.counters->invalid, 1ULL);
        }
    }
}

__global__ void __launch_bounds__(kThreads)
    draw(const Source source, const std::uint64_t first, const Points points) {
    const std::size_t index = (std::size_t{blockIdx.x} * kThreads) + threadIdx.x;
    if (index < points.alphaS.size()) {
        drawPoint(source, first, points, index);
    }
}

unsigned blocksFor(std::size_t events) {
    return static_cast<unsigned>((events + kThreads - 1) / kThreads);
}

template <unsigned Gluons>
void launch(Precision precision, const Task& task, unsigned redoBlocks, cudaStream_t stream) {
    const unsigned blocks = blocksFor(task.count);
    if (precision == Precision::F32) {
        cuda::check(cudaMemsetAsync(&task.counters->unstable, 0, sizeof(unsigned), stream), "clearing a counter");
        evaluate<float, Gluons><<<blocks, kThreads, 0, stream>>>(task, false);
        evaluate<double, Gluons><<<std::min(blocks, redoBlocks), kThreads, 0, stream>>>(task, true);
    } else {
        evaluate<double, Gluons><<<blocks, kThreads, 0, stream>>>(task, false);
    }
}

}  // namespace

void launchEvaluate(Process process, Precision precision, const Task& task, unsigned redoBlocks,
                    cudaStream_t stream) {
    std::array{launch<2>, launch<3>, launch<4>}.at(static_cast<std::size_t>(process))(precision, task, redoBlocks,
                                                                                      stream);
    cuda::check(cudaGetLastError(), "launching the matrix elements");
}

void launchGenerate(const Source& source, std::uint64_t first, const Points& points, cudaStream_t stream) {
    draw<<<blocksFor(points.alphaS.size()), kThreads, 0, stream>>>(source, first, points);
    cuda::check(cudaGetLastError(), "launching the phase space");
}

}  // namespace beambench::amplitude::gpu
