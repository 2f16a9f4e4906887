#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::db {

/// The conditions that the sensors' gains depend on. A value is missing if it is not known.
struct Conditions {
    std::optional<double> biasVolts;
    std::optional<double> celsius;

    bool operator==(const Conditions&) const = default;
};

/// A channel that runs ignore when they look for islands. Like a gain, a mask belongs to the sensor, not to the
/// input.
struct Mask {
    std::string sensor;
    bool emulated = false;
    std::string since;
    std::string author;
};

/// Turns a peak's height or charge into an energy.
struct EnergyScale {
    double kevPerUnit = 1;
    double offsetKev = 0;
    /// "height" or "charge", and after a comma how that was measured. The scale holds only for that way.
    std::string method;

    [[nodiscard]] bool isOfCharge() const { return method.starts_with("charge"); }
};

struct ChannelConstants {
    std::string sensor;
    double gain = 1;  ///< ADC counts of peak height for each MeV
    double delayNs = 0;
    std::optional<std::size_t> pulseTemplate;
    bool masked = false;
    std::optional<EnergyScale> energy;
    // These two are set only if they were worked out from a recording, since the settings left them open.
    std::optional<double> peakThreshold;  ///< in the channel's unit
    std::optional<double> decaySamples;
};

/// The calibrations that a run was reconstructed with, in full, so that its file needs no database.
struct RunConstants {
    std::vector<ChannelConstants> channels;
    std::vector<calo::PulseTemplate> templates;
    std::vector<std::int64_t> sets;      ///< the ids of the database's calibration sets that they came from
    bool gainsFollowConditions = false;  ///< some gains hold only at the bias and temperature of the run's start
    std::string gainProblem;             ///< why a stored gain could not be corrected to that bias and temperature
    /// The channels whose template was left out, since it did not fit their pulses.
    std::vector<std::uint32_t> misfits;
};

}  // namespace beambench::db
