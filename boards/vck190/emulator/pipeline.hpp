#pragma once

// Five tiles in a row, in modelled time. The kernels block only on their streams, so their results cannot depend
// on the timing. Each kernel is therefore run to its end first, and its transfers are then replayed against FIFOs
// of the real depth.

#include <optional>
#include <span>
#include <string>

#include "boards/vck190/emulator/profile.hpp"
#include "boards/vck190/kernels/stages.hpp"

namespace beambench::vck190 {

inline constexpr std::size_t kCascadeDepth = 4;
inline constexpr std::size_t kStreamDepth = 32;

struct Kernels {
    decltype(&meStage1) first = meStage1;
    std::array<decltype(&meStage2), 3> middle{meStage2, meStage3, meStage4};
    decltype(&meStage5) last = meStage5;
};

struct TileSetup {
    /// Each stage's cycles for one point, without stalls. They are spread over the kernel in proportion to its
    /// vector operations, and a transfer takes one cycle.
    std::array<double, kStages> stageCycles = kPublishedCycles;
    Arithmetic arithmetic;
    Kernels kernels;
};

/// How one tile spent its time, in cycles.
struct TileTime {
    unsigned column = 0;
    unsigned row = 0;
    unsigned stage = 0;  ///< numbered from 0
    double busy = 0;
    double starved = 0;  ///< waiting for an empty FIFO
    double blocked = 0;  ///< waiting for room in a full FIFO
    /// The vector operations that the tile needed for its last point.
    std::uint32_t vectorOps = 0;
    std::size_t transfers = 0;
};

/// A FIFO's timing. It holds no data, only the times at which its places were filled and freed.
class Fifo {
public:
    explicit Fifo(std::size_t depth = kCascadeDepth) : freed_(depth, 0.0) {}

    /// Both return the time at which the transfer can happen, `now` or later, or nothing if that is not yet known.
    /// A transfer takes one cycle.
    std::optional<double> write(double now) { return move(freed_, filled_, now); }
    std::optional<double> read(double now) { return move(filled_, freed_, now); }

    [[nodiscard]] bool isEmpty() const { return filled_.empty(); }
    [[nodiscard]] bool isFull() const { return freed_.empty(); }

private:
    static std::optional<double> move(std::deque<double>& from, std::deque<double>& to, double now);

    std::deque<double> freed_;
    std::deque<double> filled_;
};

struct Result {
    std::vector<StreamWord> words;
    std::uint64_t point = 0;
    double began = 0;  ///< when stage 1 took up its point
    double ready = 0;
};

class Pipeline {
public:
    Pipeline(const TileSetup& setup, unsigned group, unsigned row, std::uint32_t resultId);

    void setStopped(unsigned stage, bool stopped) { tiles_.at(stage).stopped = stopped; }

    /// Whether no point and no beat is under way.
    [[nodiscard]] bool isIdle() const;
    /// Forgets the results and the times so far. The pipeline must be idle.
    void restartClock();

    /// The splitter announces a packet, and then writes to input() once for each of its words.
    void announce(std::uint64_t point, const std::vector<StreamWord>& packet);
    [[nodiscard]] Fifo& input() { return tiles_.front().input; }

    /// Runs the pipeline as far as it can go. Returns false if nothing moved.
    bool advance();

    [[nodiscard]] const std::vector<Result>& results() const { return results_; }
    /// Returns the results that have come since the last call.
    std::span<const Result> takeResults();
    [[nodiscard]] const TileTime& time(unsigned stage) const { return tiles_.at(stage).time; }
    /// Once nothing moves any more, names the tile that holds up unfinished work. It is empty if there is none.
    [[nodiscard]] std::string deadlock() const;

private:
    struct Tile {
        Fifo input;
        CascadeIn beats;  ///< the values in `input`, and those still to come from the kernel before
        std::vector<Transfer> script;
        std::size_t done = 0;  ///< how many steps of the script are done
        double cyclesPerOp = 0;
        double clock = 0;
        bool stopped = false;
        bool starved = false;  ///< its kernel read more than was written
        TileTime time;

        [[nodiscard]] bool isAtWork() const { return done < script.size(); }
    };

    bool beginPoint(unsigned stage);
    bool transfer(unsigned stage);
    [[nodiscard]] std::string nameOf(unsigned stage) const;

    const TileSetup& setup_;
    std::array<Tile, kStages> tiles_;
    PacketIn packets_;
    PacketOut out_;
    std::deque<Result> underWay_;
    std::size_t begun_ = 0;  ///< how many of the points stage 1 has begun
    std::vector<Result> results_;
    std::size_t taken_ = 0;  ///< how many of the results takeResults has returned
};

}  // namespace beambench::vck190
