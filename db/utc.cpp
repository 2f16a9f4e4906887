#include "db/utc.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <regex>

#include "db/io/text_rows.hpp"

namespace beambench::db {
namespace {

struct WrittenTime {
    int year = 0;
    unsigned month = 0;
    unsigned day = 0;
    bool maySwap = false;                ///< the day and the month could be the other way round
    std::chrono::milliseconds clock{0};  ///< the time since that day's midnight in UTC
};

/// The month's number, from 1, for an English name or at least its first three letters. Otherwise 0.
unsigned monthNamed(std::string_view name) {
    constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                       "may",       "june",     "july",     "august",
                                                       "september", "october",  "november", "december"};
    const auto* const found =
        std::ranges::find_if(kMonths, [&](std::string_view month) { return month.starts_with(name); });
    return found == kMonths.end() ? 0 : static_cast<unsigned>(found - kMonths.begin()) + 1;
}

/// Reads a time of day such as "t14:30", " 2:30:05.25 pm" or " 14:30+01:00".
std::optional<std::chrono::milliseconds> readClock(const std::string& text) {
    static const std::regex kClock(R"((?:(?:t|,? +)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? *([ap]m)?)"
                                   R"( *(?:utc|gmt)?(?:([+-])(\d\d?)(?::?([0-5]\d))?)?)? *(?:z|utc)?)");
    std::smatch parts;
    if (!std::regex_match(text, parts, kClock)) {
        return std::nullopt;
    }
    const auto number = [&](std::size_t part) { return parts[part].matched ? std::stoi(parts[part]) : 0; };
    if (number(1) > (parts[5].matched ? 12 : 23) || number(2) > 59 || number(3) > 60 || number(7) > 14) {
        return std::nullopt;
    }
    const int afternoon = parts[5] == "pm" ? 12 : 0;
    const int hour = parts[5].matched ? (number(1) % 12) + afternoon : number(1);
    const int zoneMinutes = (parts[6] == "-" ? -1 : 1) * ((60 * number(7)) + number(8));
    return std::chrono::hours(hour) + std::chrono::minutes(number(2) - zoneMinutes) +
           std::chrono::seconds(number(3)) +
           std::chrono::milliseconds(std::stoi((parts[4].str() + "000").substr(0, 3)));
}

std::optional<WrittenTime> readTime(std::string_view written) {
    struct Form {
        std::regex pattern;
        std::size_t year, month, day;
        bool maySwap = false;
    };
    // Wherever dates are written with points, the day comes first. Spreadsheets put a year of two digits last.
    static const std::array kForms{
        Form{std::regex(R"((\d{4})[-/.](\d\d?|[a-z]{3,9})[-/.](\d\d?))"), 1, 2, 3},
        Form{std::regex(R"((\d\d?)\. ?(\d\d?)\. ?(\d{4}|\d\d))"), 3, 2, 1},
        Form{std::regex(R"((\d\d?)/(\d\d?)/(\d{4}|\d\d))"), 3, 2, 1, true},
        Form{std::regex(R"((\d\d?)-(\d\d?)-(\d{4}))"), 3, 2, 1, true},
        Form{std::regex(R"((?:[a-z]{3,9}, )?(\d\d?)\.?[-/ ]([a-z]{3,9})[.,]?[-/ ](\d{4}|\d\d))"), 3, 2, 1},
        Form{std::regex(R"((?:[a-z]{3,9}, )?([a-z]{3,9})\.?[-/ ](\d\d?),?[-/ ](\d{4}|\d\d))"), 3, 1, 2}};
    constexpr std::size_t kLongestTime = 64;
    const std::string text = written.size() <= kLongestTime ? lowerCase(written) : "";
    for (const Form& form : kForms) {
        std::smatch parts;
        if (!std::regex_search(text, parts, form.pattern, std::regex_constants::match_continuous)) {
            continue;
        }
        const std::optional<std::chrono::milliseconds> clock = readClock(parts.suffix());
        if (!clock) {
            return std::nullopt;
        }
        const std::string month = parts[form.month];
        return WrittenTime{std::stoi(parts[form.year]) + (parts[form.year].length() == 2 ? 2000 : 0),
                           month.size() > 2 ? monthNamed(month) : static_cast<unsigned>(std::stoi(month)),
                           static_cast<unsigned>(std::stoi(parts[form.day])), form.maySwap, *clock};
    }
    return std::nullopt;
}

}  // namespace

std::string utcText(std::int64_t unixNs) {
    const std::int64_t ms = std::max<std::int64_t>(unixNs, 0) / 1'000'000;
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(ms / 1000), ms % 1000);
}

std::string utcNow() {
    return utcText(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

DayOrder dayOrderShownBy(std::string_view text) {
    const std::optional<WrittenTime> time = readTime(text);
    if (!time || !time->maySwap || (time->day > 12) == (time->month > 12)) {
        return DayOrder::Unknown;
    }
    return time->day > 12 ? DayOrder::DayFirst : DayOrder::MonthFirst;
}

std::optional<std::string> parseUtc(std::string_view text, DayOrder order) {
    namespace chrono = std::chrono;
    std::optional<WrittenTime> time = readTime(text);
    if (!time) {
        return std::nullopt;
    }
    if (time->maySwap && time->day != time->month) {
        order = std::max(time->day, time->month) > 12 ? dayOrderShownBy(text) : order;
        if (order == DayOrder::Unknown) {
            return std::nullopt;
        }
        if (order == DayOrder::MonthFirst) {
            std::swap(time->day, time->month);
        }
    }
    const auto date = chrono::year(time->year) / chrono::month(time->month) / chrono::day(time->day);
    if (!date.ok()) {
        return std::nullopt;
    }
    const auto moment = chrono::sys_days(date) + time->clock;
    const auto second = chrono::floor<chrono::seconds>(moment);
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(second.time_since_epoch().count()),
                       (moment - second).count());
}

std::string describeBadTime(std::string_view text) {
    const std::optional<std::string> dayFirst = parseUtc(text, DayOrder::DayFirst);
    const std::optional<std::string> monthFirst = parseUtc(text, DayOrder::MonthFirst);
    if (dayFirst && monthFirst) {
        return fmt::format(
            "in '{}' the day and the month could be confused: write the year first, as in {:.10} or {:.10}", text,
            *dayFirst, *monthFirst);
    }
    return fmt::format(
        "'{:.64}' is not a time in UTC, such as 2026-03-01 or 2026-03-01T14:30{}", text,
        parseDecimal(text) ? ". If it is a spreadsheet's count of days, format the cell as a date" : "");
}

}  // namespace beambench::db
