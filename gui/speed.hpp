#pragma once

#include "gui/main_window.hpp"

namespace beambench::gui {

/// Takes a run, shows each view in turn, and then blocks the window. Prints as JSON how often the plots were
/// drawn, the event loop's longest stall, the memory and the losses. Returns the exit status.
int reportSpeed(MainWindow& window, bench::Bench& bench, const bench::RunRequest& request, double seconds);

}  // namespace beambench::gui
