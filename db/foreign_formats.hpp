#pragma once

// Formats that beambench recognizes by their magic numbers, but does not read.

#include <cstddef>
#include <optional>
#include <span>
#include <string>

namespace beambench::db {

/// If the file starts like one of those formats, returns a message with its name and what to do instead.
[[nodiscard]] std::optional<std::string> refusalOfForeign(std::span<const std::byte> start);

}  // namespace beambench::db
