#pragma once

#include "bench/report/report.hpp"

namespace beambench::cli {

using bench::Report;

/// Prints a command's report, logs why it has failed if it has, and returns the exit status.
int conclude(const Report& report, bool json);

}  // namespace beambench::cli
