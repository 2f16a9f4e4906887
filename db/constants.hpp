#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "beambench/calo.hpp"

namespace beambench::db {

struct ChannelConstants {
    std::string sensor;
    double gain = 1;  ///< counts of peak height for each MeV
    double delayNs = 0;
    std::optional<std::size_t> pulseTemplate;
};

/// The calibrations that a run was reconstructed with, in full, so that its file needs no database.
struct RunConstants {
    std::vector<ChannelConstants> channels;
    std::vector<calo::PulseTemplate> templates;
    std::vector<std::int64_t> sets;  ///< of the database, that they came from
};

}  // namespace beambench::db
