#pragma once

// What a user can ask of the stage. Each report has the axes' positions afterwards. Each function throws
// InputError if the settings describe no axis.

#include "bench/instruments/stage.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

struct StageMove {
    std::vector<std::string> targets;  ///< each as AXIS=MM
    bool isRelative = false;
};

[[nodiscard]] Report reportStage(const Settings& settings);
// These two end at an interrupt or when `isCancelled` says so, and note in the logbook where the stage is.
[[nodiscard]] Report moveStage(const StageMove& move, const Settings& settings,
                               const std::filesystem::path& database,
                               const std::function<bool()>& isCancelled = {});
/// Without names, it homes all axes.
[[nodiscard]] Report homeStage(std::vector<std::string> names, const Settings& settings,
                               const std::filesystem::path& database,
                               const std::function<bool()>& isCancelled = {});
[[nodiscard]] Report stopStage(const Settings& settings);

}  // namespace beambench::bench
