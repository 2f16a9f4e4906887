#pragma once

#include "bench/report/finding.hpp"
#include "bench/report/report.hpp"

namespace beambench::bench {

/// The report fails if any finding is a problem.
[[nodiscard]] Report reportFindings(const std::vector<Finding>& findings);

}  // namespace beambench::bench
