#include "boards/vck190/emulator/pipeline.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace beambench::vck190 {
namespace {

constexpr unsigned kLast = kStages - 1;

}  // namespace

std::optional<double> Fifo::move(std::deque<double>& from, std::deque<double>& to, double now) {
    if (from.empty()) {
        return std::nullopt;
    }
    const double when = std::max(now, from.front());
    from.pop_front();
    to.push_back(when + 1);
    return when;
}

Pipeline::Pipeline(const TileSetup& setup, unsigned group, unsigned row, std::uint32_t resultId)
    : setup_(setup), out_{headerOf(resultId, columnOf(group, row, kLast), row)} {
    for (unsigned stage = 0; stage < kStages; ++stage) {
        tiles_[stage].time = {columnOf(group, row, stage), row, stage};
    }
    restartClock();
}

bool Pipeline::isIdle() const {
    return underWay_.empty() && std::ranges::all_of(tiles_, [](const Tile& tile) {
               return tile.beats.empty() && !tile.isAtWork() && !tile.starved;
           });
}

void Pipeline::restartClock() {
    for (Tile& tile : tiles_) {
        tile.input = Fifo(tile.time.stage == 0 ? kStreamDepth : kCascadeDepth);
        tile.clock = 0;
        tile.time = {tile.time.column, tile.time.row, tile.time.stage};
    }
    results_.clear();
    taken_ = 0;
}

std::span<const Result> Pipeline::takeResults() {
    return std::span(results_).subspan(std::exchange(taken_, results_.size()));
}

void Pipeline::announce(std::uint64_t point, const std::vector<StreamWord>& packet) {
    packets_.insert(packets_.end(), packet.begin(), packet.end());
    underWay_.push_back({.point = point});
}

bool Pipeline::beginPoint(unsigned stage) {
    Tile& tile = tiles_[stage];
    if (tile.starved || (stage == 0 ? packets_.empty() : tile.beats.empty())) {
        return false;
    }
    Core& own = core();
    own.arithmetic = setup_.arithmetic;
    own.vectorOps = 0;
    own.transfers.clear();
    try {
        if (stage == 0) {
            setup_.kernels.first(&packets_, &tiles_[1].beats);
        } else if (stage == kLast) {
            setup_.kernels.last(&tile.beats, &out_);
        } else {
            setup_.kernels.middle.at(stage - 1)(&tile.beats, &tiles_[stage + 1].beats);
        }
    } catch (const Starved&) {
        tile.starved = true;
    }
    tile.script.swap(own.transfers);
    tile.done = 0;
    tile.time.vectorOps = own.vectorOps;
    tile.time.transfers = tile.script.size();
    const double work = std::max(setup_.stageCycles[stage] - static_cast<double>(tile.script.size()), 0.0);
    tile.cyclesPerOp = work / std::max(own.vectorOps, 1U);
    return tile.isAtWork();
}

bool Pipeline::transfer(unsigned stage) {
    Tile& tile = tiles_[stage];
    const Transfer& next = tile.script[tile.done];
    const double work =
        tile.cyclesPerOp * (next.vectorOps - (tile.done == 0 ? 0 : tile.script[tile.done - 1].vectorOps));
    const double ready = tile.clock + work;
    // The merger takes four words a point, and never holds the last stage up.
    const std::optional<double> when =
        !next.isWrite ? tile.input.read(ready) : (stage == kLast ? ready : tiles_[stage + 1].input.write(ready));
    if (!when) {
        return false;
    }
    if (stage == 0 && tile.done == 0) {
        underWay_.at(begun_++).began = *when;
    }
    (next.isWrite ? tile.time.blocked : tile.time.starved) += *when - ready;
    tile.time.busy += work + 1;
    tile.clock = *when + 1;
    if (++tile.done == tile.script.size() && stage == kLast && !tile.starved && begun_ > 0) {
        Result& result = results_.emplace_back(underWay_.front());
        result.words = std::exchange(out_.words, {});
        result.ready = tile.clock;
        underWay_.pop_front();
        --begun_;
    }
    return true;
}

bool Pipeline::advance() {
    bool movedAtAll = false;
    for (bool moved = true; std::exchange(moved, false);) {
        for (unsigned stage = 0; stage < kStages; ++stage) {
            const Tile& tile = tiles_[stage];
            while (!tile.stopped && (tile.isAtWork() || beginPoint(stage)) && transfer(stage)) {
                moved = movedAtAll = true;
            }
        }
    }
    return movedAtAll;
}

std::string Pipeline::nameOf(unsigned stage) const {
    std::ostringstream name;
    name << "tile (" << tiles_[stage].time.column << ", " << tiles_[stage].time.row << "), stage " << stage + 1
         << ',';
    return name.str();
}

std::string Pipeline::deadlock() const {
    for (unsigned stage = 0; stage < kStages && !underWay_.empty(); ++stage) {
        const Tile& tile = tiles_[stage];
        if (tile.starved) {
            return nameOf(stage) + " waits for beats that the stage before it never writes";
        }
        // The culprit is the first tile that has input, and is not itself held back by the next tile.
        if (!tile.input.isEmpty() && !(tile.isAtWork() && stage < kLast && tiles_[stage + 1].input.isFull())) {
            return nameOf(stage) +
                   (stage == 0 ? " has stopped reading its stream" : " has stopped reading its cascade");
        }
    }
    return "";
}

}  // namespace beambench::vck190
