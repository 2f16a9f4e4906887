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

    /// Returns a known name in the bench's spelling, and a name of the user's own unchanged. Throws InputError for
    /// a name that resembles one of the bench's but matches none.
    [[nodiscard]] std::string operator()(const db::CalibrationKind& kind, const std::string& typed) const;

private:
    [[nodiscard]] std::string sensorNamed(const std::string& typed) const;

    std::vector<std::string> sensors_;  ///< the sensors of the settings' crates, and those that have constants
    std::vector<std::string> places_;   ///< such as x3y2
    std::string detector_;
};

}  // namespace beambench::bench
