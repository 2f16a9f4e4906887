#pragma once

#include <optional>

#include "bench/api/bench.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// Waits up to `seconds` for an attached bench to answer, sends it the command if there is one, and reports its
/// state. Throws DeviceError if the bench is silent, is in the wrong state or may only be watched, and InputError
/// if it refuses what the command asks for.
[[nodiscard]] Report commandBench(Bench& bench, const std::optional<Command>& command, double seconds);

}  // namespace beambench::bench
