#include "boards/vck190/emulator/group.hpp"

#include <algorithm>
#include <random>
#include <stdexcept>

#include "boards/vck190/movers/movers.hpp"

namespace beambench::vck190 {

std::uint64_t packetIdsOf(unsigned group) {
    std::uint64_t ids = 0;
    for (unsigned row = 0; row < kRows; ++row) {
        ids |= std::uint64_t{((3 * row) + group + 1) % kRows} << (kIdBits * row);
    }
    return ids;
}

bool Group::Stream::read_nb(StreamWord& word) {
    if (words.empty()) {
        return false;
    }
    word = words.front();
    words.pop_front();
    return true;
}

Group::Group(const ArraySetup& setup, unsigned number) : setup_(setup), number_(number) {
    pipelines_.reserve(kRows);
    for (unsigned row = 0; row < kRows; ++row) {
        pipelines_.emplace_back(setup.tiles, number, row, idOfRow(packetIdsOf(number), kRows - 1 - row));
        for (unsigned stage = 0; stage < kStages; ++stage) {
            const unsigned column = columnOf(number, row, stage);
            pipelines_.back().setStopped(
                stage, has(Fault::Kind::StuckTile, column, row) || has(Fault::Kind::HungTile, column, row));
        }
    }
}

void Group::send(const std::uint32_t* points, std::uint32_t count, std::uint64_t ids, std::uint64_t firstNumber) {
    if (isSending()) {
        throw std::logic_error("a sender was started again while it was running");
    }
    nextPoint_ = firstNumber;
    sendPoints<StreamWord>(points, count, ids, toArray_);
}

void Group::advance() {
    split();
    for (Pipeline& pipeline : pipelines_) {
        pipeline.advance();
    }
    merge();
}

void Group::receive(std::uint32_t* buffer, std::uint32_t count) {
    // The receiver need not wait in the emulator, since all that comes in time is in its stream already.
    constexpr std::uint32_t kPatience = 1;
    receiveResults<StreamWord>(fromArray_, buffer, count, kPatience);
    fromArray_.words.insert(fromArray_.words.end(), late_.begin(), late_.end());
    late_.clear();
}

void Group::enableCores() {
    for (unsigned row = 0; row < kRows; ++row) {
        // A tile of an idle pipeline has not yet had the point at which it hangs.
        for (unsigned stage = 0; stage < kStages && !pipelines_[row].isIdle(); ++stage) {
            pipelines_[row].setStopped(stage, has(Fault::Kind::StuckTile, columnOf(number_, row, stage), row));
        }
    }
}

void Group::restartClock() {
    splitterClock_ = mergerClock_ = 0;
    for (Pipeline& pipeline : pipelines_) {
        if (pipeline.isIdle()) {
            pipeline.restartClock();
        }
    }
}

bool Group::has(Fault::Kind kind, std::uint64_t where, unsigned detail) const {
    return std::ranges::any_of(
        setup_.faults, [&](const Fault& f) { return f.kind == kind && f.where == where && f.detail == detail; });
}

/// Returns false if the packet is gone: a switch drops one whose header has the wrong parity.
bool Group::survives(std::vector<StreamWord>& packet, std::uint64_t point, Fault::Kind loss,
                     Fault::Kind damage) const {
    for (unsigned word = 0; word < packet.size(); ++word) {
        packet[word].data ^= has(damage, point, word) ? 1U << 17 : 0;
    }
    return !packet.empty() && !has(loss, point) && hasOddParity(packet.front().data);
}

/// Takes the next packet from the sender's stream, and announces it to the row that its header names.
void Group::routePacket() {
    std::vector<StreamWord> packet;
    for (StreamWord word; !word.last && toArray_.read_nb(word);) {
        packet.push_back(word);
    }
    const std::uint64_t point = nextPoint_++;
    if (!survives(packet, point, Fault::Kind::LosePoint, Fault::Kind::CorruptPoint)) {
        return;
    }
    const std::uint64_t ids = packetIdsOf(number_);
    for (unsigned row = 0; row < kRows; ++row) {
        if (idOfRow(ids, row) == idOf(packet.front().data)) {
            pipelines_[row].announce(point, packet);
            row_ = row;
            wordsLeft_ = packet.size();
        }
    }
}

/// Stops early if a pipeline makes no room, which blocks all the packets behind its own.
void Group::split() {
    while (isSending()) {
        if (wordsLeft_ == 0) {
            routePacket();
        } else if (const std::optional<double> when = pipelines_[row_].input().write(splitterClock_)) {
            splitterClock_ = *when + setup_.cyclesPerWord;
            --wordsLeft_;
        } else if (!pipelines_[row_].advance()) {
            return;
        }
    }
}

void Group::merge() {
    std::vector<Result> results;
    for (Pipeline& pipeline : pipelines_) {
        std::ranges::copy(pipeline.takeResults(), std::back_inserter(results));
    }
    std::ranges::stable_sort(results, {}, &Result::ready);
    for (const Result& result : results) {
        mergerClock_ = std::max(mergerClock_, result.ready) + (kReplyWords * setup_.cyclesPerWord);
    }
    if (has(Fault::Kind::Reorder)) {
        std::ranges::shuffle(results, std::mt19937_64(packetIdsOf(number_)));
    }
    for (Result& result : results) {
        if (survives(result.words, result.point, Fault::Kind::LoseResult, Fault::Kind::CorruptResult)) {
            std::deque<StreamWord>& to = has(Fault::Kind::LateResult, result.point) ? late_ : fromArray_.words;
            to.insert(to.end(), result.words.begin(), result.words.end());
        }
    }
}

}  // namespace beambench::vck190
