#pragma once

#include "boards/vck190/emulator/group.hpp"
#include "drivers/wire/vck190_movers.hpp"

namespace beambench::vck190 {

/// The timing of one launch, in modelled cycles of the array.
struct Timing {
    std::size_t results = 0;
    double cycles = 0;        ///< from the start to the last result
    double period = 0;        ///< the mean time between two results of one pipeline; 0 if no pipeline gave two
    double firstLatency = 0;  ///< from a point's first word to its result, in an empty pipeline
    double meanLatency = 0;
    std::vector<TileTime> tiles;  ///< pipeline after pipeline
};

/// The emulated VCK190: the real movers and kernels, with the stream switches and the 400 tiles between them.
class EmulatedArray final : public MoverDevice {
public:
    explicit EmulatedArray(ArraySetup setup);

    Identity identity() override { return {true, "emulated VCK190"}; }

    /// The timing of the last launch, if no tile has stopped and no reset has followed.
    [[nodiscard]] Timing timing() const;

private:
    std::vector<Reply> runMovers(std::span<const Task> tasks) override;
    bool hasEnded(MoverKind kind, unsigned group) override;
    void restartGraph() override;
    [[nodiscard]] std::string stoppedTiles() const override;

    ArraySetup setup_;
    std::vector<Group> groups_;
    std::uint64_t sent_ = 0;
};

}  // namespace beambench::vck190
