#pragma once

#include <string>

#include "db/io/progress.hpp"

namespace beambench::bench {

/// From now on, a job that takes over a second shows on the last line of standard error, if that is a terminal.
void showProgress();
/// Before anything else is written to the terminal.
void clearProgressLine();

/// Cut to fit into `columns`.
[[nodiscard]] std::string describeProgress(const db::ProgressReport& report, std::size_t columns);

}  // namespace beambench::bench
