#pragma once

// The top's mass and width, and the strong coupling, that a file's events are evaluated with.

#include <string_view>

#include "bench/workloads/amplitude/settings.hpp"
#include "db/events/event_file.hpp"

namespace beambench::bench {

struct ModelParameter {
    enum class From : std::uint8_t { Settings, Header, Events, Default };

    double value = 0;
    From from = From::Default;

    [[nodiscard]] std::string_view origin() const;
};

struct ModelParameters {
    ModelParameter topMass;
    ModelParameter topWidth;
    ModelParameter alphaS;  ///< for all events if it is from the settings, and else for those that give none
    /// Whether a top of another mass counts as drawn from a Breit-Wigner. It does not if the file's tops all have
    /// one mass, and that is not `topMass`.
    bool topsMayBeOffShell = false;
};

/// What the user has set wins, then the file's header, then its events.
[[nodiscard]] ModelParameters chooseParameters(const MatrixElementSettings& me,
                                               const std::set<std::string, std::less<>>& typed,
                                               const db::LheModel& file);

}  // namespace beambench::bench
