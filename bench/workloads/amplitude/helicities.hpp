#pragma once

#include "bench/report/report.hpp"
#include "bench/workloads/amplitude/settings.hpp"

namespace beambench::bench {

/// Measures each combination of helicities' share of |M|^2 in generated events, and counts those that vanish.
/// Throws InputError.
[[nodiscard]] Report reportHelicities(const MatrixElementSettings& me, std::int64_t seed, std::uint64_t events);

}  // namespace beambench::bench
