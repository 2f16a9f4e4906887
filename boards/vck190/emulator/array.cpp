#include "boards/vck190/emulator/array.hpp"

#include <cmath>
#include <random>

#include "boards/vck190/movers/movers.hpp"
#include "engine/parallel.hpp"

namespace beambench::vck190 {
namespace {

/// A mover need not wait in the emulator, since all its input is there before it runs.
constexpr std::uint32_t kPatience = 1;

/// A mover's end of an AXI stream, with the names that Vitis HLS gives its functions.
// NOLINTBEGIN(readability-identifier-naming)
struct Stream {
    std::deque<StreamWord> words;

    bool write_nb(const StreamWord& word) {
        words.push_back(word);
        return true;
    }

    bool read_nb(StreamWord& word) {
        if (words.empty()) {
            return false;
        }
        word = words.front();
        words.pop_front();
        return true;
    }
};
// NOLINTEND(readability-identifier-naming)

/// The packet ids of a group's pipelines. They differ from the row numbers, as those from AMD's compiler may.
std::uint64_t packetIdsOf(unsigned group) {
    std::uint64_t ids = 0;
    for (unsigned row = 0; row < kRows; ++row) {
        ids |= std::uint64_t{((3 * row) + group + 1) % kRows} << (kIdBits * row);
    }
    return ids;
}

/// Two movers, a splitter, eight pipelines and a merger.
class Group {
public:
    Group(const ArraySetup& setup, unsigned number) : setup_(setup), ids_(packetIdsOf(number)) {
        for (unsigned row = 0; row < kRows; ++row) {
            pipelines_.emplace_back(setup.tiles, number, row, idOfRow(ids_, kRows - 1 - row));
            for (unsigned stage = 0; stage < kStages; ++stage) {
                const unsigned column = columnOf(number, row, stage);
                if (has(Fault::Kind::StuckTile, column, row) || has(Fault::Kind::HungTile, column, row)) {
                    pipelines_.back().stop(stage);
                }
            }
        }
    }

    void run(std::span<const Record> points, std::uint64_t firstNumber) {
        const auto count = static_cast<std::uint32_t>(points.size());
        Stream in;
        sendPoints<StreamWord>(reinterpret_cast<const std::uint32_t*>(points.data()), count, ids_, kPatience, in);
        for (std::uint64_t number = firstNumber; !in.words.empty() && split(in, number);) {
            ++number;
        }
        for (Pipeline& pipeline : pipelines_) {
            pipeline.advance();
        }
        Stream out = merge();
        buffer_.resize(1 + (points.size() * kReplyWords));
        receiveResults<StreamWord>(out, buffer_.data(), count, kPatience);
    }

    void addReplies(std::vector<Reply>& replies) const {
        if (!buffer_.empty()) {
            appendReplies(buffer_.data(), buffer_.size() / kReplyWords, replies);
        }
    }

    [[nodiscard]] const std::vector<Pipeline>& pipelines() const { return pipelines_; }
    [[nodiscard]] double end() const { return mergerClock_; }

private:
    [[nodiscard]] bool has(Fault::Kind kind, std::uint64_t where = 0, unsigned detail = 0) const {
        return std::ranges::any_of(setup_.faults, [&](const Fault& f) {
            return f.kind == kind && f.where == where && f.detail == detail;
        });
    }

    /// Returns false if the packet is gone: a switch drops one whose header has the wrong parity.
    bool survives(std::vector<StreamWord>& packet, std::uint64_t point, Fault::Kind loss,
                  Fault::Kind damage) const {
        for (unsigned word = 0; word < packet.size(); ++word) {
            packet[word].data ^= has(damage, point, word) ? 1U << 17 : 0;
        }
        return !packet.empty() && !has(loss, point) && hasOddParity(packet.front().data);
    }

    /// Routes one packet. Returns false if its pipeline never makes room, which blocks all the packets behind it.
    bool split(Stream& in, std::uint64_t point) {
        std::vector<StreamWord> packet;
        for (StreamWord word; !word.last && in.read_nb(word);) {
            packet.push_back(word);
        }
        if (!survives(packet, point, Fault::Kind::LosePoint, Fault::Kind::CorruptPoint)) {
            return true;
        }
        for (unsigned row = 0; row < kRows; ++row) {
            if (idOfRow(ids_, row) != idOf(packet.front().data)) {
                continue;
            }
            Pipeline& pipeline = pipelines_[row];
            pipeline.announce(point, packet);
            for (std::size_t left = packet.size(); left > 0;) {
                if (const std::optional<double> when = pipeline.input().write(splitterClock_)) {
                    splitterClock_ = *when + setup_.cyclesPerWord;
                    --left;
                } else if (!pipeline.advance()) {
                    return false;
                }
            }
        }
        return true;
    }

    Stream merge() {
        std::vector<Result> results;
        for (const Pipeline& pipeline : pipelines_) {
            results.insert(results.end(), pipeline.results().begin(), pipeline.results().end());
        }
        std::ranges::stable_sort(results, {}, &Result::ready);
        for (const Result& result : results) {
            mergerClock_ = std::max(mergerClock_, result.ready) + (kReplyWords * setup_.cyclesPerWord);
        }
        if (has(Fault::Kind::Reorder)) {
            std::ranges::shuffle(results, std::mt19937_64(ids_));
        }
        Stream out;
        for (Result& result : results) {
            if (survives(result.words, result.point, Fault::Kind::LoseResult, Fault::Kind::CorruptResult)) {
                out.words.insert(out.words.end(), result.words.begin(), result.words.end());
            }
        }
        return out;
    }

    const ArraySetup& setup_;
    std::uint64_t ids_;
    std::vector<Pipeline> pipelines_;
    double splitterClock_ = 0;
    double mergerClock_ = 0;
    std::vector<std::uint32_t> buffer_;
};

Timing timingOf(const std::vector<Group>& groups) {
    Timing timing;
    double intervals = 0;
    for (const Group& group : groups) {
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

void addTo(std::string& list, const std::string& item) {
    list.append(list.empty() || item.empty() ? "" : "; ").append(item);
}

}  // namespace

Harvest EmulatedArray::launch(std::span<const Record> points) {
    std::vector<Group> groups;
    groups.reserve(kGroups);
    for (unsigned number = 0; number < kGroups; ++number) {
        groups.emplace_back(setup_, number);
    }
    inParallel(kGroups, [&](std::size_t number) {
        if (deadlocks_[number].empty()) {
            const std::span<const Record> share = shareOf(points, static_cast<unsigned>(number));
            groups[number].run(share, sent_ + static_cast<std::uint64_t>(share.data() - points.data()));
        }
    });
    sent_ += points.size();
    timing_ = timingOf(groups);
    Harvest harvest;
    for (unsigned number = 0; number < kGroups; ++number) {
        groups[number].addReplies(harvest.replies);
        for (const Pipeline& pipeline : groups[number].pipelines()) {
            addTo(deadlocks_[number], pipeline.deadlock());
        }
        addTo(harvest.diagnosis, deadlocks_[number]);
    }
    return harvest;
}

void EmulatedArray::reset() {
    deadlocks_ = {};
    std::erase_if(setup_.faults, [](const Fault& fault) { return fault.kind == Fault::Kind::HungTile; });
}

}  // namespace beambench::vck190
