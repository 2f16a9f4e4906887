#pragma once

// What can be wrong with a detector's channels, for commissioning to find.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace beambench::emulator {

struct Defect {
    enum class Kind : std::uint8_t { Dead, Noisy, StuckBit, Swapped, LowGain, Hot, Crosstalk, Nonlinear };

    Kind kind = Kind::Dead;
    std::size_t channel = 0;
    std::size_t argument = 0;  ///< the bit that is stuck, or the other channel of a swapped pair

    /// Reads KIND:CHANNEL, stuck_bit:CHANNEL:BIT or swapped:CHANNEL:CHANNEL. Throws InputError.
    [[nodiscard]] static Defect parse(std::string_view text, std::size_t channels, unsigned adcBits);
    [[nodiscard]] std::string text() const;
};

/// Draws one defect of each of the first five kinds, on six different channels. Throws InputError if the detector
/// has fewer.
[[nodiscard]] std::vector<Defect> plantDefects(std::uint64_t seed, std::size_t channels, unsigned adcBits);

}  // namespace beambench::emulator
