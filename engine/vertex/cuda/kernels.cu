#include <algorithm>

#include "engine/cuda/runtime.hpp"
#include "engine/vertex/cuda/kernels.hpp"
#include "engine/vertex/cuda/team.hpp"
#include "engine/vertex/peaks.hpp"

namespace beambench::vertex::gpu {
namespace {

constexpr unsigned kThreads = 128;
constexpr std::uint64_t kDropped = UINT64_MAX;  ///< the key of a dropped line, which sorts last
constexpr unsigned long long kSign = 1ULL << 63;

__device__ unsigned long long ordered(double value) {
    const auto bits = static_cast<unsigned long long>(__double_as_longlong(value));
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
}

__device__ double unordered(unsigned long long bits) {
    return __longlong_as_double(static_cast<long long>((bits & kSign) != 0 ? bits ^ kSign : ~bits));
}

__device__ std::uint32_t thread() {
    return (blockIdx.x * blockDim.x) + threadIdx.x;
}

__device__ std::uint32_t keptLines(const Task& task) {
    return task.counters->tally.fates[static_cast<std::size_t>(Fate::Kept)];
}

__device__ std::uint32_t fittedPeaks(const Task& task) {
    return task.counters->peaks <= task.peakRoom ? task.counters->peaks : 0;
}

__device__ Frame frameOf(const Task& task) {
    return {task.plan,  task.steps,     task.sources, task.paths,
            task.times, task.densities, task.cells,   task.counters->cells};
}

__global__ void projectLines(const Task task) {
    Extent extent;
    std::array<unsigned, 4> fates{};
    for (std::uint32_t i = thread(); i < task.count; i += gridDim.x * blockDim.x) {
        const Line line = task.lines[i];
        const Projection projection = project(line, task.plan);
        ++fates[static_cast<std::size_t>(projection.fate)];
        task.keys[i] = projection.fate == Fate::Kept ? projection.step : kDropped;
        if (projection.fate == Fate::Kept) {
            extent.add({line.t, line.tErr});
        }
    }
    const Team team;
    Counters& counters = *task.counters;
    for (std::size_t fate = 0; fate < fates.size(); ++fate) {
        if (const unsigned lines = team.sum(fates[fate]); lines > 0 && team.lane == 0) {
            atomicAdd(&counters.tally.fates[fate], lines);
        }
    }
    extent.join(team);
    if (team.lane == 0) {
        atomicMax(&counters.negatedEarliest, ordered(-extent.earliest));
        atomicMax(&counters.latest, ordered(extent.latest));
        atomicMax(&counters.longest, ordered(extent.longest));
    }
}

__global__ void makeKeys(const Task task) {
    const std::uint32_t i = thread();
    if (i >= task.count) {
        return;
    }
    task.marks[i] = i;
    if (task.keys[i] != kDropped) {
        const Counters& all = *task.counters;
        const Grid grid({-unordered(all.negatedEarliest), unordered(all.latest), 0, unordered(all.longest)});
        task.keys[i] = grid.keyOf(task.lines[i].t, stepOf(task.keys[i]));
    }
}

/// Marks the first line of each cell.
__global__ void gatherLines(const Task task) {
    const std::uint32_t i = thread();
    if (i >= task.count) {
        return;
    }
    const std::uint64_t key = task.sortedKeys[i];
    const bool isFirst = key != kDropped && (i == 0 || key >> kStepBits != task.sortedKeys[i - 1] >> kStepBits);
    task.marks[i] = isFirst ? i : kUnmarked;
    if (key != kDropped) {
        const Line line = task.lines[task.sources[i]];
        task.steps[i] = stepOf(key);
        task.paths[i] = pathOf(line, task.plan.beam);
        task.times[i] = {line.t, line.tErr};
    }
}

__global__ void makeCells(const Task task) {
    const Team team;
    const std::uint32_t cells = task.counters->cells;
    for (std::uint32_t i = team.firstJob(); i < cells; i += team.teams()) {
        const Cell cell =
            makeCell(team, task.times, task.selected[i], i + 1 < cells ? task.selected[i + 1] : keptLines(task));
        if (team.lane == 0) {
            task.cells[i] = cell;
        }
    }
}

__global__ void findDensities(const Task task) {
    if (const std::uint32_t line = thread(); line < keptLines(task)) {
        const Frame frame = frameOf(task);
        task.densities[line] = densityAt(frame, line, frame.cellOf(line));
    }
}

/// Each thread tests its own line against the nearest neighbours. The whole warp then tests the remaining
/// candidates, one by one.
__global__ void markPeaks(const Task task) {
    const Team team;
    const Frame frame = frameOf(task);
    const std::uint32_t line = thread();
    const std::uint32_t cell = frame.cellOf(line);
    bool peak = line < keptLines(task) && mayBePeak(frame, line, cell);
    for (Team::Mask left = __ballot_sync(team.mask, peak ? 1 : 0); left != 0; left &= left - 1) {
        const int lane = __ffsll(static_cast<long long>(left)) - 1;
        const bool stays =
            isPeak(team, frame, __shfl_sync(team.mask, line, lane), __shfl_sync(team.mask, cell, lane));
        peak = static_cast<std::uint32_t>(lane) == team.lane ? stays : peak;
    }
    if (line < task.count) {
        task.marks[line] = peak ? line : kUnmarked;
    }
}

__global__ void fitPeaks(const Task task, unsigned lanes) {
    const Team team(lanes);
    const Frame frame = frameOf(task);
    for (std::uint32_t i = team.firstJob(); i < fittedPeaks(task); i += team.teams()) {
        const Candidate candidate = PeakFit<Team>(team, frame, task.selected[i]).run();
        if (team.lane == 0) {
            task.candidates[i] = candidate;
        }
    }
}

__global__ void judgeFits(const Task task) {
    const Team team;
    const Frame frame = frameOf(task);
    const Fits fits{task.selected, task.candidates, fittedPeaks(task)};
    for (std::uint32_t i = team.firstJob(); i < fits.count; i += team.teams()) {
        const Verdict verdict = judge(team, frame, fits, i);
        if (team.lane == 0) {
            const unsigned place =
                atomicAdd(&task.counters->tally.verdicts[static_cast<std::size_t>(verdict)], 1U);
            if (verdict == Verdict::Accepted) {
                task.vertices[place] = task.candidates[i].vertex;
            }
        }
    }
}

}  // namespace

void launchPeaks(const Task& task, unsigned blocks, cudaStream_t stream) {
    const unsigned forLines = (task.count + kThreads - 1) / kThreads;
    projectLines<<<std::min(blocks, forLines), kThreads, 0, stream>>>(task);
    makeKeys<<<forLines, kThreads, 0, stream>>>(task);
    cuda::check(cudaGetLastError(), "projecting lines");
    launchSort(task, stream);
    gatherLines<<<forLines, kThreads, 0, stream>>>(task);
    launchSelect(task, &task.counters->cells, stream);
    makeCells<<<blocks, kThreads, 0, stream>>>(task);
    findDensities<<<forLines, kThreads, 0, stream>>>(task);
    markPeaks<<<forLines, kThreads, 0, stream>>>(task);
    cuda::check(cudaGetLastError(), "finding peaks");
    launchSelect(task, &task.counters->peaks, stream);
}

void launchFit(const Task& task, unsigned lanes, unsigned blocks, cudaStream_t stream) {
    fitPeaks<<<blocks, kThreads, 0, stream>>>(task, lanes);
    cuda::check(cudaGetLastError(), "fitting peaks");
}

void launchJudge(const Task& task, unsigned blocks, cudaStream_t stream) {
    judgeFits<<<blocks, kThreads, 0, stream>>>(task);
    cuda::check(cudaGetLastError(), "judging fits");
}

}  // namespace beambench::vertex::gpu
