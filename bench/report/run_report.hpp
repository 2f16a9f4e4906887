#pragma once

#include <vector>

#include "bench/api/status.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// Adds the run's files, its counters and the conditions that it was taken in.
void describeRun(const RunStatus& run, Report& report);
/// Logs what the user should know about a run that has ended, such as dead time or missing templates.
void warnOfRun(const RunStatus& run);

}  // namespace beambench::bench
