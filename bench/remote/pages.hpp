#pragma once

// A snapshot as HTML for a browser, and as text for Prometheus.

#include "bench/api/bench.hpp"

namespace beambench::bench {

[[nodiscard]] std::string statusPage(const Snapshot& now);
[[nodiscard]] std::string metricsPage(const Snapshot& now);

}  // namespace beambench::bench
