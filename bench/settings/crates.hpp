#pragma once

// Which crates an experiment has, where they are, and who reads them.

#include <optional>

#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// The numbers of all crates. Throws InputError for settings that cannot go together.
[[nodiscard]] std::vector<std::uint32_t> cratesOf(const Settings& settings);
/// The crates of one front end, counted from 1. For 0, the crates that the run reads itself. Throws InputError.
[[nodiscard]] std::vector<std::uint32_t> cratesOf(const Settings& settings, std::size_t frontEnd);

/// The experiment's settings as one crate sees them: its number, its addresses, and its emulator's seeds and
/// faults.
[[nodiscard]] Settings forCrate(const Settings& settings, std::uint32_t crate);

/// The settings of each crate as forCrate() gives them, or of the one that is asked for. Throws InputError.
[[nodiscard]] std::vector<Settings> eachCrate(const Settings& settings,
                                              std::optional<std::uint32_t> only = std::nullopt);

}  // namespace beambench::bench
