#pragma once

#include "boards/vck190/emulator/faults.hpp"
#include "boards/vck190/emulator/pipeline.hpp"
#include "drivers/wire/vck190_device.hpp"

namespace beambench::vck190 {

struct ArraySetup {
    TileSetup tiles;
    /// The cycles for one word of a mover's stream, which runs at 500 MHz while the array runs at 1.25 GHz.
    double cyclesPerWord = 2.5;
    std::vector<Fault> faults;
};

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
class EmulatedArray final : public Device {
public:
    explicit EmulatedArray(ArraySetup setup) : setup_(std::move(setup)) {}

    Identity identity() override { return {true, "emulated VCK190"}; }
    Harvest launch(std::span<const Record> points) override;
    void reset() override;

    /// The timing of the last launch.
    [[nodiscard]] const Timing& timing() const { return timing_; }

private:
    ArraySetup setup_;
    std::uint64_t sent_ = 0;
    std::array<std::string, kGroups> deadlocks_;  ///< each group's deadlock, which lasts until a reset
    Timing timing_;
};

}  // namespace beambench::vck190
