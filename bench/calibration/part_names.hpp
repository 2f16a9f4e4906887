#pragma once

#include <span>
#include <string>
#include <vector>

#include "bench/settings/settings.hpp"
#include "db/sqlite/calibrations.hpp"

namespace beambench::bench {

/// Checks the names of sensors and inputs in an import, so that no constant is stored where no run would find it.
class PartNames {
public:
    /// Throws InputError if a channel map cannot be read.
    PartNames(const Settings& settings, std::span<const db::CalibrationSet> stored);

    /// The bench's own spelling of a name that it knows, and a sensor's name of the user's own as it is. Throws
    /// InputError for a name that only looks like one of the bench's.
    [[nodiscard]] std::string operator()(const db::CalibrationKind& kind, const std::string& typed) const;

private:
    [[nodiscard]] std::string sensorNamed(const std::string& typed) const;

    std::vector<std::string> sensors_;  ///< of the settings' crates, and those that have constants
    std::vector<std::string> places_;   ///< such as x3y2
    std::string detector_;
};

}  // namespace beambench::bench
