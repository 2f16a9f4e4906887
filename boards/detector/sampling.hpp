#pragma once

#include <bit>
#include <cstdint>

namespace beambench::emulator {

/// How a digitizer turns a signal into samples. The ADC's range may be signed or start at 0.
struct Sampling {
    double sampleNs = 0;  ///< the time from one sample to the next
    std::int16_t adcMin = 0;
    std::int16_t adcMax = 0;
    double countsPerVolt = 0;     ///< ADC counts for 1 V at the input; 0 if no pulser is ever connected
    double countsPerDacStep = 0;  ///< ADC counts for one step of the offset DAC; 0 if there is none

    /// The number of values that a sample can have.
    [[nodiscard]] constexpr int codes() const { return adcMax - adcMin + 1; }
    [[nodiscard]] constexpr unsigned bits() const {
        return 32U - static_cast<unsigned>(std::countl_zero(static_cast<std::uint32_t>(codes() - 1)));
    }
};

}  // namespace beambench::emulator
