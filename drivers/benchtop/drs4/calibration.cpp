#include "drivers/benchtop/drs4/calibration.hpp"

#include <algorithm>
#include <numeric>

#include "drivers/wire/bytes.hpp"

namespace beambench::benchtop {

namespace drs4 = wire::drs4;
using drs4::kCells;

Drs4Calibration::Drs4Calibration(std::span<const std::uint16_t> first, std::span<const std::uint16_t> second,
                                 std::span<const std::uint16_t> third)
    : hasVoltages_((first[drs4::kMethodsWord] & 0xFFU) == drs4::kCalibrated),
      centreMv_(10.0 * (first[drs4::kRangeWord] & 0xFFU)) {
    bool hasWidths = first[drs4::kMethodsWord] >> 8 == drs4::kCalibrated;
    for (std::size_t input = 0; input < drs4::kInputs; ++input) {
        Input& own = inputs_[input];
        for (std::size_t cell = 0; cell < kCells; ++cell) {
            const std::size_t at = 2 * ((2 * input * kCells) + cell);
            own.offsets[cell] = second[at];
            own.inverseGains[cell] = static_cast<float>(1 / drs4::gainOf(second[at + 1]));
            own.secondOffsets[cell] = third[at];
            // The calibration's own error can make a very narrow cell's width negative.
            own.widthsNs[cell] = static_cast<float>(std::max(drs4::widthNsOf(third[at + 1]), 1e-4));
            if (second[at] == 0) {
                own.stuckCells.push_back(cell);
            }
        }
    }
    const double rate = wire::load<float>(std::as_bytes(first.subspan(drs4::kRateWord)).data());
    hasWidths = hasWidths && rate > 0.5 && rate < 7;
    rate_ = hasWidths ? rate : 0;
}

void Drs4Calibration::correct(std::size_t input, std::span<const std::uint16_t> raw, std::size_t stopCell,
                              std::span<std::int16_t> to) const {
    constexpr std::uint16_t kLowestGood = 0x0010;
    constexpr std::uint16_t kFirstTooHigh = 0xFFF0;
    const Input& own = inputs_[input];
    // The calibration gives volts from 0, but the range was centred elsewhere when it was made.
    const auto centre = static_cast<float>(centreMv_ / kStepMv);
    for (std::size_t j = 0; j < kCells; ++j) {
        const std::size_t cell = (j + stopCell) % kCells;
        const float steps = ((static_cast<float>(raw[j]) - own.offsets[cell]) * own.inverseGains[cell]) -
                            own.secondOffsets[j] + 32768 - centre;
        // The value is shifted above 0 first, because there the conversion to int rounds down.
        const int rounded = static_cast<int>(std::clamp(steps + 32768.5F, 0.0F, 65535.0F)) - 32768;
        const int unlessLow = raw[j] >= kFirstTooHigh ? INT16_MAX : rounded;
        to[j] = static_cast<std::int16_t>(raw[j] < kLowestGood ? INT16_MIN : unlessLow);
    }
    for (const std::size_t cell : own.stuckCells) {
        const std::size_t j = (cell + kCells - stopCell) % kCells;
        to[j] = std::midpoint(to[j == 0 ? 1 : j - 1], to[j + 1 == kCells ? j - 1 : j + 1]);
    }
}

void Drs4Calibration::widthsOf(std::span<const std::size_t> inputs, std::size_t stopCell,
                               std::span<float> to) const {
    std::array<float, drs4::kInputs> untilCellZero{};
    for (std::size_t c = 0; c < inputs.size(); ++c) {
        const Cells& widths = inputs_[inputs[c]].widthsNs;
        const auto* const stop = widths.data() + stopCell;
        std::ranges::rotate_copy(widths, stop, &to[c * kCells]);
        untilCellZero.at(c) =
            stopCell == 0 ? 0 : static_cast<float>(std::accumulate(stop, widths.data() + kCells, 0.0));
    }
    // All are lined up with the latest, so that no width becomes negative.
    const float latest = std::ranges::max(untilCellZero);
    for (std::size_t c = 0; c < inputs.size(); ++c) {
        to[c * kCells] += latest - untilCellZero.at(c);
    }
}

}  // namespace beambench::benchtop
