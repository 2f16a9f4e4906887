#pragma once

// Formats that beambench knows by their marks and does not read.

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace beambench::db {

/// For a file that starts as one of them does: what it is, and what to do instead.
[[nodiscard]] std::optional<std::string> refusalOfForeign(std::span<const std::byte> start);

}  // namespace beambench::db
