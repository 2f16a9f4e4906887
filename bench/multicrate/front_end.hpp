#pragma once

#include <functional>

#include "bench/api/bench.hpp"

namespace beambench::bench {

/// A front end's fragments over all its runs: made = confirmed + unconfirmed.
struct FrontEndCounters {
    std::uint64_t runs = 0;
    std::uint64_t made = 0;
    std::uint64_t confirmed = 0;
    std::uint64_t unconfirmed = 0;  ///< the run went silent before it confirmed these
    std::vector<std::string> alarms;
};

/// Reads the crates of front end `number` for run after run, until it is interrupted or has taken part in `runs`
/// runs. It uses each run's settings, except those that belong to its own host. Throws InputError.
[[nodiscard]] FrontEndCounters serveAsFrontEnd(const Setup& setup, std::uint32_t number,
                                               std::optional<std::uint64_t> runs,
                                               const std::function<bool()>& isInterrupted);

}  // namespace beambench::bench
