#pragma once

#include <algorithm>

#include "bench/procedures/step.hpp"

namespace beambench::bench {

inline constexpr std::int64_t kProcedureVersion = 1;

struct Procedure {
    std::string name;
    std::string description;
    std::string text;  ///< the text of all its files, and the sweeps that the user has given
    std::vector<Step> steps;
    std::vector<Step> teardown;

    [[nodiscard]] bool hasScan() const {
        return std::ranges::any_of(steps, [](const Step& step) { return step.scan != nullptr; });
    }
    [[nodiscard]] bool judgesChannels() const { return std::ranges::any_of(steps, &Step::judgesChannels); }
    /// The names of the sections [KIND.NAME] of which any step sets or sweeps a setting.
    [[nodiscard]] std::set<std::string> sectionsChanged(std::string_view kind) const;
};

/// A file, or a shipped procedure by its name. Every point of every step is checked against the settings' limits,
/// and no device is touched. Each of `sweeps`, such as "calo.threshold=20,40,60", replaces the values of a setting
/// that the procedure sweeps. Throws InputError.
[[nodiscard]] Procedure loadProcedure(const std::string& nameOrFile, const Settings& settings,
                                      const std::vector<std::string>& sweeps = {});

}  // namespace beambench::bench
