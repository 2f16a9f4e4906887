#pragma once

#include "bench/api/bench.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// Chooses the polarity, the thresholds and the gates that suit the signal of a recording, or without one of the
/// digitizer. The report's list "set" has them as assignments. Throws InputError if there is no pulse to go by.
[[nodiscard]] Report chooseSignalSettings(const RunRequest& request, std::optional<std::uint32_t> crate,
                                          const std::function<bool()>& isCancelled);

}  // namespace beambench::bench
