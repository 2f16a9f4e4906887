#pragma once

#include "bench/instruments/bias_requests.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// Logs the supplies' warnings and errors. The keys describe the first supply that failed, or else the first one.
/// If there are several, the table `supplies` lists them all.
[[nodiscard]] Report reportBias(std::vector<BiasReport> all);

struct BiasOffOutcome {
    Report report;
    /// Some settings could not be read, so a supply that only they name may still be on.
    bool badSettings = false;
};

/// As switchBiasOff(). A fault in the settings must not keep the bias on, so it uses whatever of them can be read.
[[nodiscard]] BiasOffOutcome reportBiasOff(const std::filesystem::path& settingsFile,
                                           const std::vector<std::string>& assignments,
                                           const std::filesystem::path& database, Bias::Entry entry);

}  // namespace beambench::bench
