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

    /// The energy used so far, or nothing if this user may read no counter. RAPL's counters wrap within minutes,
    /// so call it more often than that.
    [[nodiscard]] std::optional<double> joules();

private:
    std::optional<double> gpuStart_;
    std::map<std::filesystem::path, double> packages_;  ///< each CPU package's last count
    double microjoules_ = 0;
};

}  // namespace beambench::bench
