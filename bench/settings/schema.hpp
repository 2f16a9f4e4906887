#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// Every setting, pointing into `settings`, in the order of the documentation.
[[nodiscard]] std::vector<Field> fieldsOf(Settings& settings);

}  // namespace beambench::bench
