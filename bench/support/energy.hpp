#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "beambench/backend.hpp"

namespace beambench::bench {

/// The energy that a whole GPU (from NVML) or all CPU packages (from RAPL) use from now on, whoever causes it.
class EnergyMeter {
public:
    explicit EnergyMeter(Backend backend, const std::filesystem::path& powercap = "/sys/class/powercap");

    /// Nothing if there is no counter that this user may read. RAPL's counters wrap within minutes: call it more
    /// often.
    [[nodiscard]] std::optional<double> joules();

private:
    std::optional<double> gpuStart_;
    std::map<std::filesystem::path, double> packages_;  ///< their last counts
    double microjoules_ = 0;
};

}  // namespace beambench::bench
