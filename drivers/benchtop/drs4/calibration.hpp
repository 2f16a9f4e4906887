#pragma once

#include <span>
#include <vector>

#include "drivers/wire/drs4/protocol.hpp"

namespace beambench::benchtop {

/// A DRS4 board's own calibration, which the host must apply. Inputs count from 0.
class Drs4Calibration {
public:
    /// The samples that it gives span 1 V in 16 bits.
    static constexpr double kStepMv = 1000.0 / 65536;

    /// Takes the three pages of the board's EEPROM.
    Drs4Calibration(std::span<const std::uint16_t> first, std::span<const std::uint16_t> second,
                    std::span<const std::uint16_t> third);

    [[nodiscard]] bool hasVoltages() const { return hasVoltages_; }
    [[nodiscard]] double centreMv() const { return centreMv_; }
    /// The rate in GS/s for which the cells' widths hold; 0 if they were never measured.
    [[nodiscard]] double rate() const { return rate_; }

    /// Turns one input's raw samples into steps from the centre of the range.
    void correct(std::size_t input, std::span<const std::uint16_t> raw, std::size_t stopCell,
                 std::span<std::int16_t> to) const;
    /// Gives the time from each sample to the next, for these inputs one after the other. Cell 0 is sampled at the
    /// same moment in all inputs, so the first width of each also holds the shift that lines it up with the
    /// others.
    void widthsOf(std::span<const std::size_t> inputs, std::size_t stopCell, std::span<float> to) const;

private:
    using Cells = std::array<float, wire::drs4::kCells>;
    struct Input {
        Cells offsets{};
        Cells inverseGains{};
        Cells secondOffsets{};  ///< by the sample's number, and not by its cell
        Cells widthsNs{};
        std::vector<std::size_t> stuckCells;
    };

    bool hasVoltages_;
    double centreMv_;
    double rate_ = 0;
    std::vector<Input> inputs_{wire::drs4::kInputs};
};

}  // namespace beambench::benchtop
