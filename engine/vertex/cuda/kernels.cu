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

__device__ std::uint32_t fittedPeaks(const Task& task) {
    return task.counters->peaks <= task.peakRoom ? task.counters->peaks : 0;
}

__device__ Frame frameOf(const Task& task) {
    return {task.plan,  task.steps,     task.sources, task.paths,
            task.times, task.densities, task.cells,   task.counters->cells};
}

/// Whether a line has at least `lines` others of its cell within reach on one side.
__device__ bool hasInReach(const Frame& frame, std::uint32_t line, std::uint32_t cell, std::uint32_t lines) {
    const auto isInReach = [&](std::uint32_t other) {
        return other >= frame.cells[cell].first && other < frame.cells[cell].end &&
               frame.stepsBetween(line, other) <= frame.plan.reach;
    };
    return isInReach(line - lines) || isInReach(line + lines);
}

/// A large peak is fitted by a block, not a warp.
__device__ bool isLarge(const Frame& frame, std::uint32_t peak, std::uint32_t cell) {
    return hasInReach(frame, peak, cell, 128);
}

/// What projectLines learns of some lines.
struct Survey {
    Extent extent;
    std::array<unsigned, 4> fates{};

    __device__ Survey operator+(Survey other) const {
        other.extent = other.extent + extent;
        for (std::size_t fate = 0; fate < fates.size(); ++fate) {
            other.fates[fate] += fates[fate];
        }
        return other;
    }
};

__global__ void __launch_bounds__(Block::width) projectLines(const __grid_constant__ Task task) {
    Survey survey;
    for (std::uint32_t i = thread(); i < task.count; i += gridDim.x * blockDim.x) {
        const Line line = task.lines[i];
        const Projection projection = project(line, task.plan);
        for (std::size_t fate = 0; fate < survey.fates.size(); ++fate) {
            survey.fates[fate] += fate == static_cast<std::size_t>(projection.fate) ? 1 : 0;
        }
        task.keys[i] = projection.fate == Fate::Kept ? projection.step : kDropped;
        if (projection.fate == Fate::Kept) {
            survey.extent.add({line.t, line.tErr});
        }
    }
    survey = Block::sum(survey);
    if (threadIdx.x == 0) {
        Counters& counters = *task.counters;
        for (std::size_t fate = 0; fate < survey.fates.size(); ++fate) {
            atomicAdd(&counters.tally.fates[fate], survey.fates[fate]);
        }
        atomicMax(&counters.negatedEarliest, ordered(-survey.extent.earliest));
        atomicMax(&counters.latest, ordered(survey.extent.latest));
        atomicMax(&counters.longest, ordered(survey.extent.longest));
    }
}

/// If the sort would look at too few bits of the keys, this drops all lines, and the host starts again.
__global__ void makeKeys(const __grid_constant__ Task task) {
    const std::uint32_t i = thread();
    if (i >= task.count) {
        return;
    }
    Counters& all = *task.counters;
    const unsigned kept = all.tally.fates[static_cast<std::size_t>(Fate::Kept)];
    const Grid grid({-unordered(all.negatedEarliest), unordered(all.latest), 0, unordered(all.longest)});
    // The dropped lines sort as a further cell, after the last.
    const std::uint64_t pastLast = kept == 0 ? 0 : grid.keyOf(unordered(all.latest), 0) + (1U << kStepBits);
    const auto keyBits = static_cast<unsigned>(64 - __clzll(static_cast<long long>(pastLast)));
    const bool fits = keyBits <= task.keyBits;
    task.marks[i] = i;
    if (task.keys[i] != kDropped) {
        task.keys[i] = fits ? grid.keyOf(task.lines[i].t, stepOf(task.keys[i])) : kDropped;
    }
    if (i == 0) {
        all.keyBits = keyBits;
        all.sortedLines = fits ? kept : 0;
    }
}

/// Marks the first line of each cell.
__global__ void gatherLines(const __grid_constant__ Task task) {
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

template <class Team>
__device__ void makeCellsWith(const Team& team, const Task& task) {
    const std::uint32_t cells = task.counters->cells;
    for (std::uint32_t i = team.firstJob(); i < cells; i += team.teams()) {
        const Cell cell = makeCell(team, task.times, task.selected[i],
                                   i + 1 < cells ? task.selected[i + 1] : task.counters->sortedLines);
        if (team.lane == 0) {
            task.cells[i] = cell;
        }
    }
}

__global__ void __launch_bounds__(Block::width) makeCells(const __grid_constant__ Task task) {
    if (task.counters->cells <= Block::teams()) {
        makeCellsWith(Block(), task);
    } else {
        makeCellsWith(Warp(), task);
    }
}

/// Adding two of these keeps the higher density, so that Warp::sum finds the highest.
struct Highest {
    float density;

    __device__ Highest operator+(Highest b) const { return {greater(density, b.density)}; }
};

__global__ void findDensities(const __grid_constant__ Task task) {
    const Warp warp;
    const std::uint32_t line = thread();
    float density = 0;
    if (line < task.counters->sortedLines) {
        const Frame frame = frameOf(task);
        task.densities[line] = density = densityAt(frame, line, frame.cellOf(line));
    }
    density = warp.sum(Highest{density}).density;
    if (warp.lane == 0 && line < task.count) {
        task.groupDensities[line / warp.width] = density;
    }
}

/// Gives what isPeak() does. It passes over the groups of lines that have none as dense as this one, so a large
/// collision takes hardly longer than a small one.
__device__ bool isPeakByGroups(const Warp& warp, const Task& task, std::uint32_t line, std::uint32_t cell) {
    const Frame frame = frameOf(task);
    const float own = frame.densities[line];
    for (const Stretch& in : frame.within(frame.around(line, cell), line, frame.plan.window, warp)) {
        const auto beats = [&](std::uint32_t other) {
            return other >= in.first && other < in.end &&
                   (frame.densities[other] > own ||
                    (frame.densities[other] == own && frame.isBefore(other, line))) &&
                   frame.isWith(line, in, other);
        };
        for (std::uint32_t first = in.first / warp.width; first * warp.width < in.end; first += warp.width) {
            const std::uint32_t group = first + warp.lane;
            const bool mayBeat = group * warp.width < in.end && task.groupDensities[group] >= own;
            for (Warp::Mask left = __ballot_sync(warp.mask, mayBeat ? 1 : 0); left != 0; left &= left - 1) {
                if (warp.any(
                        beats(((first + __ffsll(static_cast<long long>(left)) - 1) * warp.width) + warp.lane))) {
                    return false;
                }
            }
        }
    }
    return true;
}

/// Each thread tests its own line against the nearest neighbours. The whole warp then tests the candidates
/// that have many more neighbours, one by one. It also lists the large peaks.
__global__ void markPeaks(const __grid_constant__ Task task) {
    const Warp team;
    const Frame frame = frameOf(task);
    const std::uint32_t line = thread();
    const std::uint32_t cell = frame.cellOf(line);
    bool peak = line < task.counters->sortedLines && mayBePeak(frame, line, cell);
    const bool isCrowded = peak && hasInReach(frame, line, cell, kNeighbours);
    if (peak && !isCrowded) {
        peak = isPeak(frame, line, cell);
    }
    for (Warp::Mask left = __ballot_sync(team.mask, isCrowded ? 1 : 0); left != 0; left &= left - 1) {
        const int lane = __ffsll(static_cast<long long>(left)) - 1;
        const bool stays =
            isPeakByGroups(team, task, __shfl_sync(team.mask, line, lane), __shfl_sync(team.mask, cell, lane));
        peak = static_cast<std::uint32_t>(lane) == team.lane ? stays : peak;
    }
    if (peak && isLarge(frame, line, cell)) {
        task.largePeaks[atomicAdd(&task.counters->largePeaks, 1U)] = line;
    }
    if (line < task.count) {
        task.marks[line] = peak ? line : kUnmarked;
    }
}

/// The first blocks fit a large peak each, while the warps of the last blocks fit the others. With a given number
/// of `lanes`, no peak counts as large.
__global__ void __launch_bounds__(Block::width) fitPeaks(const __grid_constant__ Task task, unsigned lanes) {
    const Frame frame = frameOf(task);
    const std::uint32_t peaks = fittedPeaks(task);
    const std::uint32_t largePeaks = lanes == 0 && peaks > 0 ? task.counters->largePeaks : 0;
    const Block block;
    for (std::uint32_t k = Block::firstJob(); k < largePeaks; k += Block::teams()) {
        const std::uint32_t line = task.largePeaks[k];
        const std::uint32_t i =
            bisect(0, peaks, [&](std::uint32_t own) { return task.selected[own] < line; }, block);
        if (const Candidate candidate = PeakFit(block, frame, line).run(); block.lane == 0) {
            task.candidates[i] = candidate;
        }
    }
    const Warp warp(lanes);
    const std::uint32_t first = largePeaks == 0 ? warp.firstJob() : warp.teams() - 1 - (thread() / warp.width);
    for (std::uint32_t i = first; i < peaks; i += warp.teams()) {
        const std::uint32_t line = task.selected[i];
        if (largePeaks == 0 || !isLarge(frame, line, frame.cellOf(line, warp))) {
            if (const Candidate candidate = PeakFit(warp, frame, line).run(); warp.lane == 0) {
                task.candidates[i] = candidate;
            }
        }
    }
}

__global__ void judgeFits(const __grid_constant__ Task task) {
    const Warp team;
    const Frame frame = frameOf(task);
    const Fits fits{task.selected, task.candidates, fittedPeaks(task)};
    for (std::uint32_t i = team.firstJob(); i < fits.count; i += team.teams()) {
        const Verdict verdict = judge(team, frame, fits, i);
        const Found found = fits.found(frame, i);
        if (team.lane == 0) {
            const unsigned place =
                atomicAdd(&task.counters->tally.verdicts[static_cast<std::size_t>(verdict)], 1U);
            if (verdict == Verdict::Accepted) {
                task.vertices[place] = found;
            }
        }
        if (verdict == Verdict::Accepted && task.claims != nullptr) {
            PeakFit(team, frame, fits.peaks[i]).forLinesOf(fits.candidates[i], [&](std::uint32_t source) {
                atomicMax(&task.claims[source], found.claim());
            });
        }
    }
}

/// Copies the counters to the host, and clears them. One kernel does that in place of two calls of CUDA.
__global__ void handOverCounters(Counters* counters, Counters* toHost) {
    *toHost = *counters;
    *counters = {};
}

}  // namespace

void launchPeaks(const Task& task, unsigned multiprocessors, cudaStream_t stream) {
    const unsigned forLines = (task.count + kThreads - 1) / kThreads;
    projectLines<<<std::min(2 * multiprocessors, forLines), Block::width, 0, stream>>>(task);
    makeKeys<<<forLines, kThreads, 0, stream>>>(task);
    cuda::check(cudaGetLastError(), "projecting lines");
    launchSort(task, stream);
    gatherLines<<<forLines, kThreads, 0, stream>>>(task);
    launchSelect(task, &task.counters->cells, stream);
    makeCells<<<3 * multiprocessors, Block::width, 0, stream>>>(task);
    findDensities<<<forLines, kThreads, 0, stream>>>(task);
    markPeaks<<<forLines, kThreads, 0, stream>>>(task);
    cuda::check(cudaGetLastError(), "finding peaks");
    launchSelect(task, &task.counters->peaks, stream);
}

void launchFit(const Task& task, unsigned lanes, unsigned multiprocessors, cudaStream_t stream) {
    fitPeaks<<<multiprocessors, Block::width, 0, stream>>>(task, lanes);
    cuda::check(cudaGetLastError(), "fitting peaks");
}

void launchJudge(const Task& task, unsigned multiprocessors, cudaStream_t stream) {
    judgeFits<<<4 * multiprocessors, kThreads, 0, stream>>>(task);
    handOverCounters<<<1, 1, 0, stream>>>(task.counters, task.hostCounters);
    cuda::check(cudaGetLastError(), "judging fits");
}

}  // namespace beambench::vertex::gpu
