#pragma once

// Five tiles in a row, in modelled time. The kernels only block on their streams, so their values cannot depend on
// the timing: each is run through first, and its transfers are then replayed against FIFOs of the real depth.

#include <optional>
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
    /// For a point, without stalls. They are spread over a kernel as its vector operations are, and a transfer
    /// takes one.
    std::array<double, kStages> stageCycles = kPublishedCycles;
    Arithmetic arithmetic;
    Kernels kernels;
};

/// In cycles.
struct TileTime {
    unsigned column = 0;
    unsigned row = 0;
    unsigned stage = 0;  ///< from 0
    double busy = 0;
    double starved = 0;  ///< waiting for an empty FIFO
    double blocked = 0;  ///< waiting for a full one
    /// In its last point.
    std::uint32_t vectorOps = 0;
    std::size_t transfers = 0;
};

/// Knows only when its places were filled and freed.
class Fifo {
public:
    explicit Fifo(std::size_t depth = kCascadeDepth) : freed_(depth, 0.0) {}

    /// Both return when it can happen, at `now` or later, or nothing if that is not yet known. It takes one cycle.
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

    void stop(unsigned stage) { tiles_.at(stage).stopped = true; }

    /// The splitter announces a packet, and then writes to input() once for each of its words.
    void announce(std::uint64_t point, const std::vector<StreamWord>& packet);
    [[nodiscard]] Fifo& input() { return tiles_.front().input; }

    /// Goes on as far as it can. Returns false if nothing moved.
    bool advance();

    [[nodiscard]] const std::vector<Result>& results() const { return results_; }
    [[nodiscard]] const TileTime& time(unsigned stage) const { return tiles_.at(stage).time; }
    /// Once nothing moves: which tile holds up unfinished work, if there is any.
    [[nodiscard]] std::string deadlock() const;

private:
    struct Tile {
        Fifo input;
        CascadeIn beats;  ///< the values in `input`, and those still to come from the kernel before
        std::vector<Transfer> script;
        std::size_t done = 0;  ///< of the script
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
    std::size_t begun_ = 0;  ///< how many of them stage 1 has taken up
    std::vector<Result> results_;
};

}  // namespace beambench::vck190
