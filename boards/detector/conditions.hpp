#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace beambench::emulator {

/// With both axes of the stage here, the test beam hits the centre of the calorimeter's middle crystal.
inline constexpr double kStageMiddleMm = 150;

/// What acts on the detector from outside at the time of a trigger.
struct Conditions {
    bool beam = true;
    std::optional<double> testBeamMev;  ///< overrides BeamSettings::testBeamMev
    double stageXMm = kStageMiddleMm;
    double stageYMm = kStageMiddleMm;
    double seconds = 0;  ///< the time in the run
    /// Empty while no emulated supply is attached. The sensors then have their nominal bias.
    std::optional<double> biasVolts;
    std::optional<double> celsius;  ///< overrides DetectorSettings::celsius
    double pulserVolts = 0;
    double pulserWidthNs = 100;
    double pulserPeriodNs = 1000;
    std::optional<std::size_t> pulserCable;  ///< the sensor whose cable the pulser is plugged into
    /// For each channel, how many steps its offset DAC is below the code that it has at power-up. Missing ones are
    /// 0.
    std::vector<std::uint16_t> dacSteps;

    /// Obeys one line of text: "bias [VOLTS]", "celsius [DEGREES]", "cable [SENSOR]", "beam 0|1", "energy [MEV]",
    /// "stage_x MM", "stage_y MM" or "pulser VOLTS WIDTH_NS PERIOD_NS". Returns false, and changes nothing, for
    /// any other line.
    bool apply(std::string_view line);
};

}  // namespace beambench::emulator
