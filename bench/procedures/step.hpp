#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "bench/procedures/measures.hpp"

namespace beambench::bench {

struct Limit {
    std::string quantity;
    std::optional<double> least;
    std::optional<double> most;
    std::string cause;
};

/// A quantity against the points of a sweep.
struct Graph {
    std::string x;  ///< a setting that is swept, or a quantity
    std::string y;
    /// The setting that varies along a line; each combination of the others gets its own line.
    std::string along;
};

/// The values of the swept settings at one point, as assignments.
using SweepPoint = std::vector<std::string>;

[[nodiscard]] std::string_view keyOf(std::string_view assignment);
/// A setting given with --set wins over the file's. Only the record length stays the step's, since its limits rely
/// on that.
[[nodiscard]] bool yieldsToTyped(const Settings& settings, std::string_view assignment);

struct Step {
    std::string name;
    std::string description;
    std::string prompt;
    const Measure* measure = nullptr;
    std::vector<std::string> assignments;
    const ScanMeasure* scan = nullptr;   ///< a step has this or `measure`, or neither
    std::vector<SweepPoint> points{{}};  ///< each combination of the swept settings
    std::optional<bool> bias;            ///< on or off; without it, the bias stays as it is
    /// Straight lines through the points. They give the quantities slope, intercept, zero and nonlinearity.
    std::optional<Graph> fit;
    std::optional<Graph> plot;  ///< for a scan
    std::vector<Limit> limits;
    std::vector<std::pair<std::string, std::string>> stores;  ///< kinds of calibration, and their quantities
    std::uint64_t retries = 0;
    bool blocking = false;                 ///< a channel that fails this step takes no later step
    bool stopOnFail = false;               ///< if any channel fails this step, no channel takes a later step
    bool judgesChannels = false;           ///< it gives each channel a verdict
    std::vector<StepQuantity> quantities;  ///< those that its measurement gives

    [[nodiscard]] bool needsCable() const { return measure != nullptr && measure->needsCable; }
    [[nodiscard]] bool takesRuns() const { return scan != nullptr && scan->needsRun; }
    [[nodiscard]] bool sweeps(std::string_view keyPrefix) const;
    /// Whether it sets or sweeps that setting.
    [[nodiscard]] bool changes(std::string_view key) const;
    /// The names of the sections [KIND.NAME] of which it sets or sweeps a setting.
    [[nodiscard]] std::set<std::string> sectionsChanged(std::string_view kind) const;
    [[nodiscard]] Settings settingsAt(Settings settings, std::span<const std::string> point) const;
    [[nodiscard]] std::string_view unitOf(std::string_view quantity) const;
    /// The quantity with its unit, such as "noise (counts)".
    [[nodiscard]] std::string labelOf(std::string_view quantity) const;
};

}  // namespace beambench::bench
