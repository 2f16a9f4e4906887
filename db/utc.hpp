#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace beambench::db {

/// As the database has its times: 2026-12-25T15:04:05.678Z. Such texts sort by time.
[[nodiscard]] std::string utcText(std::int64_t unixNs);
[[nodiscard]] std::string utcNow();
/// A date, perhaps with a time to the minute or finer, in that form. Nothing if it is none.
[[nodiscard]] std::optional<std::string> parseUtc(std::string_view text);

}  // namespace beambench::db
