#pragma once

#include <string>

#include "db/io/progress.hpp"

namespace beambench::bench {

/// From now on, a job that takes over a second shows its progress on the last line of standard error, if that is a
/// terminal.
void showProgress();
/// Call it before anything else is written to the terminal.
void clearProgressLine();

/// The progress as one line, cut to fit into `columns`.
[[nodiscard]] std::string describeProgress(const db::ProgressReport& report, std::size_t columns);

}  // namespace beambench::bench
