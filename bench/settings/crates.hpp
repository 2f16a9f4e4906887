#pragma once

// Which crates an experiment has, where they are, and who reads them.

#include <optional>

#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// Their numbers. Throws InputError for settings that cannot go together.
[[nodiscard]] std::vector<std::uint32_t> cratesOf(const Settings& settings);
/// Those of one front end, from 1; for 0, those that the run reads itself. Throws InputError.
[[nodiscard]] std::vector<std::uint32_t> cratesOf(const Settings& settings, std::size_t frontEnd);

/// The experiment's settings as one crate sees them: its number, its addresses, and its emulator's seeds and
/// faults.
[[nodiscard]] Settings forCrate(const Settings& settings, std::uint32_t crate);

/// The settings of each crate as forCrate() gives them, or of the one that is asked for. Throws InputError.
[[nodiscard]] std::vector<Settings> eachCrate(const Settings& settings,
                                              std::optional<std::uint32_t> only = std::nullopt);

}  // namespace beambench::bench
