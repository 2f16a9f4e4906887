#pragma once

#include <filesystem>

#include "gui/main_window.hpp"

namespace beambench::gui {

/// Runs the event loop. Throws if the run fails.
void letRun(const bench::Bench& bench, double seconds);

/// Lets the window's bench run for a while, and saves each view as VIEW_WIDTHxHEIGHT.png at two sizes. Throws
/// InputError if it cannot write them, and DeviceError if the run fails.
void saveScreenshots(MainWindow& window, const bench::Bench& bench, const std::filesystem::path& folder,
                     double seconds);

}  // namespace beambench::gui
