#pragma once

#include <functional>

#include "bench/api/bench.hpp"

namespace beambench::bench {

/// Over all its runs. Made = confirmed + unconfirmed.
struct FrontEndCounters {
    std::uint64_t runs = 0;
    std::uint64_t made = 0;  ///< fragments
    std::uint64_t confirmed = 0;
    std::uint64_t unconfirmed = 0;  ///< their run went silent before it said that it had them
    std::vector<std::string> alarms;
};

/// Reads the crates of front end `number` for run after run, until it is interrupted or has been in `runs`. It
/// takes a run's settings from that run, but for those of its own host. Throws InputError.
[[nodiscard]] FrontEndCounters serveAsFrontEnd(const Setup& setup, std::uint32_t number,
                                               std::optional<std::uint64_t> runs,
                                               const std::function<bool()>& isInterrupted);

}  // namespace beambench::bench
