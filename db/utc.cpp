#include "db/utc.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <chrono>

namespace beambench::db {

std::string utcText(std::int64_t unixNs) {
    const std::int64_t ms = std::max<std::int64_t>(unixNs, 0) / 1'000'000;
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(ms / 1000), ms % 1000);
}

std::string utcNow() {
    return utcText(std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

std::optional<std::string> parseUtc(std::string_view text) {
    constexpr std::string_view kForm = "0000-00-00T00:00:00.000Z";
    text.remove_suffix(text.ends_with('Z') ? 1 : 0);
    if (text.size() != 10 && text.size() != 16 && text.size() != 19 && text.size() != 23) {
        return std::nullopt;
    }
    std::string full(kForm);
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (kForm[i] == '0' && text[i] >= '0' && text[i] <= '9') {
            full[i] = text[i];
        } else if (text[i] != kForm[i] && !(kForm[i] == 'T' && text[i] == ' ')) {
            return std::nullopt;
        }
    }
    const auto field = [&](std::size_t at) { return static_cast<unsigned>(std::stoi(full.substr(at, 2))); };
    const auto date =
        std::chrono::year(std::stoi(full)) / std::chrono::month(field(5)) / std::chrono::day(field(8));
    return date.ok() && field(11) < 24 && field(14) < 60 && field(17) < 61 ? std::optional(full) : std::nullopt;
}

}  // namespace beambench::db
