#pragma once

#include "boards/vck190/emulator/faults.hpp"
#include "boards/vck190/emulator/pipeline.hpp"

namespace beambench::vck190 {

struct ArraySetup {
    TileSetup tiles;
    /// The array's cycles, at 1.25 GHz, for one word of a mover's stream.
    double cyclesPerWord = 1250 / kMoverMhz;
    std::vector<Fault> faults;
};

/// The packet ids of a group's pipelines. They differ from the row numbers, as those from AMD's compiler may.
[[nodiscard]] std::uint64_t packetIdsOf(unsigned group);

/// Two movers, a splitter, eight pipelines and a merger. As on the board, nothing ever clears them: a word stays
/// in its stream, and a tile where it stands, until it can move on.
class Group {
public:
    /// `setup` must outlive the group.
    Group(const ArraySetup& setup, unsigned number);

    /// Starts the sender, with its arguments. `firstNumber` is the first point's number for the faults. Throws
    /// std::logic_error if the sender is still running.
    void send(const std::uint32_t* points, std::uint32_t count, std::uint64_t ids, std::uint64_t firstNumber);
    /// Whether the sender has words that the array has not taken.
    [[nodiscard]] bool isSending() const { return !toArray_.words.empty() || wordsLeft_ > 0; }

    /// Moves every word as far as it can go.
    void advance();
    /// Runs the receiver to its end. `buffer` must have room for one word and `count` replies.
    void receive(std::uint32_t* buffer, std::uint32_t count);

    /// Lets each hung tile go on where it stood.
    void enableCores();
    /// Lets the modelled time start from 0 again, in all pipelines that are idle.
    void restartClock();

    [[nodiscard]] const std::vector<Pipeline>& pipelines() const { return pipelines_; }
    /// The modelled time of the last result.
    [[nodiscard]] double end() const { return mergerClock_; }

private:
    /// A mover's end of an AXI stream, with the names that Vitis HLS gives its functions.
    struct Stream {
        std::deque<StreamWord> words;

        void write(const StreamWord& word) { words.push_back(word); }
        bool read_nb(StreamWord& word);  // NOLINT(readability-identifier-naming)
    };

    [[nodiscard]] bool has(Fault::Kind kind, std::uint64_t where = 0, unsigned detail = 0) const;
    bool survives(std::vector<StreamWord>& packet, std::uint64_t point, Fault::Kind loss,
                  Fault::Kind damage) const;
    void routePacket();
    void split();
    void merge();

    const ArraySetup& setup_;
    unsigned number_;
    std::vector<Pipeline> pipelines_;
    Stream toArray_;
    std::uint64_t nextPoint_ = 0;  ///< the number of the first point in `toArray_`
    unsigned row_ = 0;             ///< the row of the packet that the splitter is passing on
    std::size_t wordsLeft_ = 0;    ///< the words of that packet that the row has not yet taken
    Stream fromArray_;
    std::deque<StreamWord> late_;  ///< these reach `fromArray_` once the receiver has ended
    double splitterClock_ = 0;
    double mergerClock_ = 0;
};

}  // namespace beambench::vck190
