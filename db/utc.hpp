#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace beambench::db {

/// Writes a time as the database stores it: 2026-12-25T15:04:05.678Z. Such texts sort by time.
[[nodiscard]] std::string utcText(std::int64_t unixNs);
[[nodiscard]] std::string utcNow();

/// Whether the day or the month comes first in a date such as 01/02/2026.
enum class DayOrder : std::uint8_t { Unknown, DayFirst, MonthFirst };

/// Reads a date as people and spreadsheets write it, perhaps with a time and a zone, and returns it as utcText()
/// would. Returns nothing if it is no date, or if its day and month could be confused and `order` does not settle
/// it.
[[nodiscard]] std::optional<std::string> parseUtc(std::string_view text, DayOrder order = DayOrder::Unknown);
/// The order that a date proves, as 31/01/2026 does.
[[nodiscard]] DayOrder dayOrderShownBy(std::string_view text);
/// Why parseUtc() gave nothing, and the remedy.
[[nodiscard]] std::string describeBadTime(std::string_view text);

}  // namespace beambench::db
