#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::db {

/// What the sensors' gains depend on. Each is missing if it is not known.
struct Conditions {
    std::optional<double> biasVolts;
    std::optional<double> celsius;

    bool operator==(const Conditions&) const = default;
};

/// A channel that runs ignore when they look for islands. It is known by its sensor, as its gain is.
struct Mask {
    std::string sensor;
    bool emulated = false;
    std::string since;
    std::string author;
};

struct ChannelConstants {
    std::string sensor;
    double gain = 1;  ///< counts of peak height for each MeV
    double delayNs = 0;
    std::optional<std::size_t> pulseTemplate;
    bool masked = false;
};

/// The calibrations that a run was reconstructed with, in full, so that its file needs no database.
struct RunConstants {
    std::vector<ChannelConstants> channels;
    std::vector<calo::PulseTemplate> templates;
    std::vector<std::int64_t> sets;      ///< of the database, that they came from
    bool gainsFollowConditions = false;  ///< some gains hold only at the bias and temperature of the run's start
    std::string gainProblem;             ///< why a stored gain could not be brought to those
    std::vector<std::uint32_t>
        misfits;  ///< the channels whose template did not fit their pulses, and was left out
};

}  // namespace beambench::db
