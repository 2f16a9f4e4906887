#include "boards/vck190/emulator/array.hpp"

#include "engine/parallel.hpp"

namespace beambench::vck190 {

EmulatedArray::EmulatedArray(ArraySetup setup) : setup_(std::move(setup)) {
    groups_.reserve(kGroups);
    for (unsigned number = 0; number < kGroups; ++number) {
        groups_.emplace_back(setup_, number);
    }
}

Timing EmulatedArray::timing() const {
    Timing timing;
    double intervals = 0;
    for (const Group& group : groups_) {
        timing.cycles = std::max(timing.cycles, group.end());
        for (const Pipeline& pipeline : group.pipelines()) {
            for (unsigned stage = 0; stage < kStages; ++stage) {
                timing.tiles.push_back(pipeline.time(stage));
            }
            const std::vector<Result>& results = pipeline.results();
            for (const Result& result : results) {
                timing.meanLatency += result.ready - result.began;
            }
            if (!results.empty()) {
                timing.results += results.size();
                timing.firstLatency = std::max(timing.firstLatency, results.front().ready - results.front().began);
                timing.period += results.back().ready - results.front().ready;
                intervals += static_cast<double>(results.size() - 1);
            }
        }
    }
    timing.period /= std::max(intervals, 1.0);
    timing.meanLatency /= std::max(static_cast<double>(timing.results), 1.0);
    return timing;
}

std::vector<Reply> EmulatedArray::runMovers(std::span<const Task> tasks) {
    for (Group& group : groups_) {
        group.restartClock();
    }
    std::vector<std::uint64_t> firstNumbers;
    firstNumbers.reserve(tasks.size());
    for (const Task& task : tasks) {
        firstNumbers.push_back(sent_);
        sent_ += task.points.size();
    }
    std::vector<std::vector<std::uint32_t>> buffers(tasks.size());
    inParallel(tasks.size(), [&](std::size_t i) {
        const Task& task = tasks[i];
        Group& group = groups_.at(task.group);
        if (!task.points.empty()) {
            group.send(reinterpret_cast<const std::uint32_t*>(task.points.data()),
                       static_cast<std::uint32_t>(task.points.size()), packetIdsOf(task.group), firstNumbers[i]);
        }
        group.advance();
        buffers[i].resize(1 + (task.room * kReplyWords));
        group.receive(buffers[i].data(), static_cast<std::uint32_t>(task.room));
    });
    std::vector<Reply> replies;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
        appendReplies(buffers[i].data(), tasks[i].room, replies);
    }
    return replies;
}

bool EmulatedArray::hasEnded(MoverKind kind, unsigned group) {
    return kind == MoverKind::Receiver || !groups_.at(group).isSending();
}

void EmulatedArray::restartGraph() {
    for (Group& group : groups_) {
        group.enableCores();
    }
}

std::string EmulatedArray::stoppedTiles() const {
    std::string tiles;
    for (const Group& group : groups_) {
        for (const Pipeline& pipeline : group.pipelines()) {
            addToDiagnosis(tiles, pipeline.deadlock());
        }
    }
    return tiles;
}

}  // namespace beambench::vck190
