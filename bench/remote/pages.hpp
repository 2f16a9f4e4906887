#pragma once

// A snapshot for a browser, and for Prometheus.

#include "bench/api/bench.hpp"

namespace beambench::bench {

[[nodiscard]] std::string statusPage(const Snapshot& now);
[[nodiscard]] std::string metricsPage(const Snapshot& now);

}  // namespace beambench::bench
