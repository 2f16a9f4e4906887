#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "drivers/wire/amc13.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::emulator {

/// The crate listens this far above its AMC13's port for what the bench around it does, one line to a datagram.
inline constexpr std::uint16_t kLabPortOffset = wire::amc13::kSlots + 1;

/// What acts on the detector, as it stood at a trigger.
struct Conditions {
    bool beam = true;
    /// Nothing while no emulated supply is attached, which stands for the nominal bias.
    std::optional<double> biasVolts;
    std::optional<double> celsius;  ///< in place of the detector's setting
    double pulserVolts = 0;
    double pulserWidthNs = 100;
    double pulserPeriodNs = 1000;
    std::optional<std::size_t> pulserCable;  ///< the sensor whose cable the pulser is plugged into
    /// How far each offset DAC is below its code at power-up, by slot and channel.
    std::array<std::array<std::uint16_t, wire::wfd5::kChannels>, wire::amc13::kSlots> dacSteps{};

    /// "bias VOLTS", "celsius DEGREES", "cable SENSOR", each also without a value, "beam 0|1", or "pulser VOLTS
    /// WIDTH PERIOD". Returns false, and changes nothing, for any other line.
    bool apply(std::string_view line);
};

}  // namespace beambench::emulator
