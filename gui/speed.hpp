#pragma once

#include "gui/main_window.hpp"

namespace beambench::gui {

/// The settings of ten histograms, with fits and in two dimensions, for the benchmark's runs.
[[nodiscard]] std::vector<std::string> histogramsToTime();

/// Takes a short run that nobody watches. Then it takes the long one, shows each view in turn, and at last blocks
/// the window. Prints as JSON both rates, how often the plots were drawn, the event loop's longest stall, the
/// memory and the losses. Returns the exit status.
int reportSpeed(MainWindow& window, bench::Bench& bench, const bench::RunRequest& request, double seconds);

}  // namespace beambench::gui
