#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "bench/procedures/measures.hpp"

namespace beambench::bench {

inline constexpr std::int64_t kProcedureVersion = 1;

struct Limit {
    std::string quantity;
    std::optional<double> least;
    std::optional<double> most;
    std::string cause;
};

/// A straight line through the points of a sweep. It gives the quantities slope, intercept, zero and nonlinearity.
struct LineFit {
    std::string x;  ///< a setting that is swept, or a quantity
    std::string y;
    /// The setting that varies along the line; each combination of the others gets its own line.
    std::string along;
};

struct Step {
    std::string name;
    std::string description;
    std::string prompt;
    const Measure* measure = nullptr;
    std::vector<std::string> assignments;
    std::vector<std::vector<std::string>> points{{}};  ///< each combination of the swept settings, as assignments
    std::optional<bool> bias;                          ///< on or off; without it, the bias stays as it is
    std::optional<LineFit> fit;
    std::vector<Limit> limits;
    std::vector<std::pair<std::string, std::string>> stores;  ///< kinds of calibration, and their quantities
    std::uint64_t retries = 0;
    bool blocking = false;                      ///< a channel that fails this step takes no later step
    bool stopOnFail = false;                    ///< if any channel fails this step, no channel takes a later step
    std::vector<Measure::Quantity> quantities;  ///< those that its measurement gives

    [[nodiscard]] bool needsCable() const { return measure != nullptr && measure->needsCable; }
    [[nodiscard]] bool sweeps(std::string_view keyPrefix) const;
    [[nodiscard]] Settings settingsAt(Settings settings, std::span<const std::string> point) const;
    [[nodiscard]] std::string_view unitOf(std::string_view quantity) const;
};

struct Procedure {
    std::string name;
    std::string description;
    std::string text;  ///< the text of all its files
    std::vector<Step> steps;
    std::vector<Step> teardown;
};

/// A file, or a shipped procedure by its name. Every point of every step is checked against the settings' limits,
/// and no device is touched. Throws InputError.
[[nodiscard]] Procedure loadProcedure(const std::string& nameOrFile, const Settings& settings);

}  // namespace beambench::bench
