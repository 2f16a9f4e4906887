// With few gluons, one thread evaluates an event, with all its currents in registers. With more they would spill,
// so several threads share each event, and keep its tables in shared memory.

#include <algorithm>
#include <bit>
#include <climits>

#include "engine/amplitude/cuda/kernels.hpp"
#include "engine/amplitude/phase_space.hpp"
#include "engine/amplitude/recursion.hpp"
#include "engine/cuda/runtime.hpp"

namespace beambench::amplitude::gpu {
namespace {

constexpr unsigned kThreads = 128;

template <unsigned Gluons>
using Event = std::array<Cartesian<double>, Gluons + 2>;

/// The events of one launch: all of a task, or those that f32 left undone.
class Selection {
public:
    __device__ Selection(const Task& task, bool redo)
        : unstable_(redo ? task.unstable : nullptr), count_(redo ? task.counters->unstable : task.count) {
        if (redo && blockIdx.x + threadIdx.x + threadIdx.y == 0) {
            task.counters->redone += count_;
        }
    }

    [[nodiscard]] __device__ unsigned count() const { return count_; }
    __device__ unsigned operator[](unsigned turn) const { return unstable_ != nullptr ? unstable_[turn] : turn; }

private:
    const unsigned* unstable_;
    unsigned count_;
};

/// Returns whether the event is physical.
template <unsigned Gluons>
__device__ __forceinline__ bool load(const Task& task, unsigned index, Event<Gluons>& event) {
    unrolled<Gluons + 2>([&](unsigned p) { event[p] = task.events.momentum<Cartesian<double>>(index, p); });
    return faultsOf<OneLane<double>>(event, task.model.topMassSquared) == 0 && hasPositiveEnergies(event);
}

template <unsigned Gluons, class Number>
__device__ __forceinline__ void store(const Task& task, unsigned index, Square<Number> square, bool physical) {
    if constexpr (std::is_same_v<Number, float>) {
        if (!isStable(square.sum, square.condition)) {
            task.unstable[atomicAdd(&task.counters->unstable, 1U)] = index;
            return;
        }
    }
    const double result =
        resultOf<Gluons>(square.sum, square.condition, physical, task.events.coupling(index), task.model);
    task.me2[index] = result;
    if (std::isnan(result)) {
        atomicAdd(&task.counters->invalid, 1ULL);
    }
}

template <class Number, unsigned Gluons>
__global__ void __launch_bounds__(kThreads, 1) evaluateAlone(const Task task, const bool redo) {
    const Selection events(task, redo);
    for (unsigned turn = (blockIdx.x * kThreads) + threadIdx.x; turn < events.count();
         turn += gridDim.x * kThreads) {
        const unsigned index = events[turn];
        Event<Gluons> event;
        const bool physical = load<Gluons>(task, index, event);
        store<Gluons>(task, index, squareOf<OneLane<Number>, Gluons>(UnrolledWalk<Gluons>(), event, task.model),
                      physical);
    }
}

/// A block's x numbers its events, and its y the workers that share each.
struct Block {
    static constexpr bool kShared = true;

    __device__ static unsigned worker() { return threadIdx.y; }
    __device__ static unsigned workers() { return blockDim.y; }
    __device__ static void meet() { __syncthreads(); }
};

/// Eight neighbouring threads read 16 bytes each at once. If they have eight different events, which lie an odd
/// multiple of 16 bytes apart, they never meet in a bank of the shared memory.
constexpr unsigned kEventsInBlock = 8;

/// The workers that share an event. These numbers were the fastest on an H100 that spill no registers.
template <class Number, unsigned Gluons>
constexpr unsigned kWorkers = Gluons == 4 ? 8 : (sizeof(Number) == 4 ? 24 : 32);

template <class Number, unsigned Gluons>
struct SharedEvent {
    Kinematics<Number, Gluons> kinematics;
    Tables<Number, Gluons, LoopedWalk<Block>> tables;
    std::array<Number, kWorkers<Number, Gluons>> sums;
};

template <class Number, unsigned Gluons>
constexpr unsigned kSharedBytes = sizeof(SharedEvent<Number, Gluons>) | 16U;

template <class Number, unsigned Gluons>
constexpr unsigned kThreadsInBlock = kEventsInBlock * kWorkers<Number, Gluons>;

/// As many blocks as the shared memory of an H100's multiprocessor holds must find registers there too.
template <class Number, unsigned Gluons>
constexpr unsigned kBlocks = 227 * 1024 / (kEventsInBlock * kSharedBytes<Number, Gluons>);

template <class Number, unsigned Gluons>
__global__ void __launch_bounds__(kThreadsInBlock<Number, Gluons>, kBlocks<Number, Gluons>)
    evaluateTogether(const Task task, const bool redo) {
    // NOLINTNEXTLINE(*-avoid-c-arrays,*-avoid-non-const-global-variables): this is how CUDA names that memory
    extern __shared__ __align__(16) std::byte memory[];
    auto& own =
        *reinterpret_cast<SharedEvent<Number, Gluons>*>(memory + (threadIdx.x * kSharedBytes<Number, Gluons>));
    const LoopedWalk<Block> walk(*task.plan);
    const Selection events(task, redo);
    for (unsigned first = blockIdx.x * blockDim.x; first < events.count(); first += gridDim.x * blockDim.x) {
        const unsigned turn = first + threadIdx.x;
        const unsigned index = events[lesser(turn, events.count() - 1)];
        bool physical = false;
        if (Block::worker() == 0) {
            Event<Gluons> event;
            physical = load<Gluons>(task, index, event);
            setKinematics<OneLane<Number>>(own.kinematics, event, task.model);
        }
        Block::meet();
        own.sums[Block::worker()] =
            Recursion<Number, Gluons, LoopedWalk<Block>>(walk, own.kinematics, own.tables).sum();
        Block::meet();
        if (Block::worker() == 0 && turn < events.count()) {
            Number sum = 0;
            for (unsigned worker = 0; worker < Block::workers(); ++worker) {
                sum += own.sums[worker];
            }
            store<Gluons>(task, index, squareFrom(sum, own.kinematics), physical);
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

unsigned blocksFor(std::size_t events, unsigned inBlock) {
    return static_cast<unsigned>((events + inBlock - 1) / inBlock);
}

template <class Number, unsigned Gluons>
void launchIn(const Task& task, bool redo, cudaStream_t stream) {
    // The number of events to redo is known only on the GPU, so a few blocks take them in turns.
    const auto blocks = [&](unsigned inBlock) {
        return std::min(blocksFor(task.count, inBlock), redo ? 4 * cuda::multiprocessors() : UINT_MAX);
    };
    if constexpr (Gluons <= kMaxUnrolledGluons) {
        evaluateAlone<Number, Gluons><<<blocks(kThreads), kThreads, 0, stream>>>(task, redo);
    } else {
        constexpr unsigned kBytes = kSharedBytes<Number, Gluons>;
        const auto room = static_cast<unsigned>(cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
        const unsigned events = std::bit_floor(std::min(kEventsInBlock, room / kBytes));
        const auto kernel = evaluateTogether<Number, Gluons>;
        cuda::check(
            cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                                 cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(events * kBytes)),
            "reserving shared memory");
        kernel<<<blocks(events), dim3(events, kWorkers<Number, Gluons>), events * kBytes, stream>>>(task, redo);
    }
}

template <unsigned Gluons>
void launch(Precision precision, const Task& task, cudaStream_t stream) {
    if (precision == Precision::F32) {
        cuda::check(cudaMemsetAsync(&task.counters->unstable, 0, sizeof(unsigned), stream), "clearing a counter");
        launchIn<float, Gluons>(task, false, stream);
    }
    launchIn<double, Gluons>(task, precision == Precision::F32, stream);
}

}  // namespace

void launchEvaluate(Process process, Precision precision, const Task& task, cudaStream_t stream) {
    std::array{launch<2>, launch<3>, launch<4>, launch<5>}.at(static_cast<std::size_t>(process))(precision, task,
                                                                                                 stream);
    cuda::check(cudaGetLastError(), "launching the matrix elements");
}

void launchGenerate(const Source& source, std::uint64_t first, const Points& points, cudaStream_t stream) {
    draw<<<blocksFor(points.alphaS.size(), kThreads), kThreads, 0, stream>>>(source, first, points);
    cuda::check(cudaGetLastError(), "launching the phase space");
}

}  // namespace beambench::amplitude::gpu
