#pragma once

#include "bench/report/finding.hpp"
#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// For `doctor`: whether each crate answers, and whether the network to it suits its data. It changes no register.
[[nodiscard]] std::vector<Finding> examineCrates(const Settings& settings);

}  // namespace beambench::bench
